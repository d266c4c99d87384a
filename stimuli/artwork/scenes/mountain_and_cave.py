"""The yeti's snowy temple and the bat's underground river."""

from artwork import props
from artwork.canvas import (
    WHITE,
    Canvas,
    create_ellipse,
    create_rectangle,
    darken_colour,
    lighten_colour,
)

SNOW_COLOUR = "#f8fcff"
CAVE_ROCK_COLOUR = "#50408c"


def draw_snowy_temple(canvas: Canvas) -> None:
    props.draw_sky(canvas, 440, "#6098d8", "#c0e0f8", "#f0f8ff")
    for x, scale in ((520, 1.1), (1120, 1.25), (130, 1.35), (1520, 1.15)):
        props.draw_mountain(canvas, x, 450, scale, "#88a8d8")
    props.draw_land(canvas, "M-20 440Q400 400 800 430T1620 430", SNOW_COLOUR, "#c8dcf4", 1)
    for x, scale in ((470, 0.55), (540, 0.4), (1070, 0.42), (1140, 0.58), (30, 0.7), (1580, 0.7)):
        props.draw_pine(canvas, x, 480, scale, "#387888", SNOW_COLOUR)
    _draw_pagoda(canvas)
    gorge = "M-20 650Q200 690 420 640T800 626T1200 640T1620 640"
    cliff = props.draw_land(canvas, gorge, "#70b0e0", "#102c68", 2)
    with canvas.clip_to_path(cliff):
        for x in range(0, 1600, 46):
            canvas.fill_path(f"M{x} 600h40l-18 {canvas.rng.uniform(90, 190)}Z", "#c8f0ff", 0.55)
    canvas.draw_tube(gorge, SNOW_COLOUR, 16, 1)
    props.draw_land(
        canvas, "M-20 780Q200 740 440 790T820 800T1240 790T1620 770", SNOW_COLOUR, "#c8dcf8", 2
    )
    props.draw_ground_patches(canvas, 830, "#a8c4ec", 14, 0.4)
    _draw_rope_bridge(canvas)
    _draw_guardian(canvas, 210, 604, 1.06)
    _draw_guardian(canvas, 1390, 596, 1.06)
    for x, y, scale in ((60, 900, 1.05), (190, 910, 0.7), (1540, 905, 1.1), (1410, 900, 0.62)):
        props.draw_pine(canvas, x, y, scale, "#286878", SNOW_COLOUR)
    for x, y in ((430, 860), (1180, 866)):
        props.draw_rock(canvas, x, y, 0.7, "#a8bcd8")
    for x, y, random_scale in canvas.sample_positions(190, 0, 0, 1600, 900):
        canvas.fill_path(create_ellipse(x, y, 3.2 * random_scale * random_scale), WHITE, 0.9)


def _draw_pagoda(canvas: Canvas) -> None:
    with canvas.apply_transform(800, 500):
        for y, scale in ((-250, 0.52), (-146, 0.76), (0, 1)):
            with canvas.apply_transform(0, y, scale):
                canvas.draw_shape(create_rectangle(-170, -130, 340, 130), "#f0dcc0", 10)
                for x in (-170, -70, 54, 154):
                    canvas.draw_shape(create_rectangle(x, -130, 16, 130), "#c03838", 4, 2)
                for x in (-134, 92):
                    canvas.draw_shape(create_rectangle(x, -78, 42, 46), "#ffd060", 0, 2.5)
                    canvas.stroke_path(f"M{x + 21}-78v46M{x}-55h42", "#803028", 3)
                canvas.draw_shape("M-36 0V-52a36 36 0 0 1 72 0V0Z", "#ffb040", 0)
                canvas.draw_shape(
                    "M-256-136Q-170-130-110-186H110Q170-130 256-136Q236-98 180-100H-180"
                    "Q-236-98-256-136Z",
                    "#305078",
                    6,
                )
                canvas.draw_shape(
                    "M-252-140Q-170-136-112-192H112Q170-136 252-140Q220-112 170-124Q130-106 90-124"
                    "Q40-104 0-122Q-50-106-90-124Q-130-106-170-124Q-220-112-252-140Z",
                    SNOW_COLOUR,
                    4,
                    1.5,
                )
        canvas.draw_shape("M-14-350L0-420 14-350Z", "#ffc840", 4, 2)
        canvas.draw_shape(create_ellipse(0, -362, 17, 12), "#ffc840", 4, 2)
        props.draw_masonry(canvas, create_rectangle(-240, 0, 480, 52), "#a0b0c8")
        canvas.draw_tube("M-240 0H240", SNOW_COLOUR, 10, 1.5)
        props.draw_stairs(canvas, 0, 90, 6, "#d8e4f4")


def _draw_rope_bridge(canvas: Canvas) -> None:
    for plank_index in range(10):
        half_width = 62 + 6 * plank_index
        canvas.draw_shape(
            create_rectangle(
                800 - half_width,
                606 + 17 * plank_index + 0.6 * plank_index**2,
                2 * half_width,
                14 + plank_index,
                3,
            ),
            "#b88858",
            4,
            2,
        )
    with canvas.apply_transform(800, 0):
        for _ in canvas.iterate_mirrored():
            canvas.stroke_path(
                "M72 574Q84 720 132 766M76 620l-2 34M88 684l-2 26M106 734l-4 34", "#684028", 5
            )
            for x, y, height in ((72, 616, 48), (132, 846, 84)):
                canvas.draw_tube(f"M{x} {y}v{-height}", "#8c5c38", height / 5, 2.5)
                canvas.draw_shape(
                    create_ellipse(x, y - height - 4, height / 6, height / 10), SNOW_COLOUR, 2, 1.5
                )


def _draw_guardian(canvas: Canvas, x: float, y: float, scale: float) -> None:
    stone_colour = "#90a4bc"
    carving_colour = darken_colour(stone_colour, 0.6)
    with canvas.apply_transform(x, y, scale):
        canvas.draw_shadow(10, 4, 180)
        props.draw_masonry(canvas, create_rectangle(-140, -70, 280, 70), stone_colour, 35)
        canvas.draw_tube("M-140-70H140", SNOW_COLOUR, 14, 1.5)
        canvas.draw_shape(
            "M-60-330Q-104-316-104-250L-88-80H88L104-250Q104-316 60-330Z", stone_colour, 16
        )
        canvas.stroke_path("M-70-170L-66-84M-36-160V-84M70-170L66-84M36-160V-84", carving_colour, 3)
        for _ in canvas.iterate_mirrored():
            canvas.draw_shape(create_rectangle(14, -100, 66, 26, 12), stone_colour, 5)
            canvas.draw_tube("M92-286L98-222 24-222", stone_colour, 40)
            canvas.draw_shape("M52-332Q124-340 130-274Q80-268 56-296Z", stone_colour, 7)
            canvas.draw_shape(
                "M54-336Q112-348 126-304Q104-316 92-308Q76-326 56-320Z", SNOW_COLOUR, 2, 1.5
            )
        canvas.draw_shape("M-14-196H14V-100L0-76-14-100Z", lighten_colour(stone_colour), 5)
        canvas.draw_tube("M-42-196H42M0-200V-262", lighten_colour(stone_colour), 12)
        canvas.draw_shape(create_rectangle(-28, -246, 56, 40, 16), stone_colour, 5)
        canvas.draw_shape(create_rectangle(-52, -430, 104, 112, 30), stone_colour, 10)
        canvas.draw_shape(
            "M-48-352Q0-372 48-352Q40-304 0-278Q-40-304-48-352Z",
            lighten_colour(stone_colour, 0.15),
            6,
            2.5,
        )
        canvas.stroke_path(
            "M-38-388q13 9 26 0M12-388q13 9 26 0M-4-392l-7 28h20M-14-342h28M0-326v30",
            carving_colour,
            4,
        )
        canvas.draw_shape("M-62-404Q-62-470 0-490Q62-470 62-404Z", stone_colour, 8)
        canvas.draw_shape(
            "M-56-442Q-40-482 0-496Q40-482 56-442Q36-434 24-448Q0-430-20-448Q-38-432-56-442Z",
            SNOW_COLOUR,
            3,
            1.5,
        )
        canvas.draw_shape(
            create_rectangle(-68, -418, 136, 16, 6), lighten_colour(stone_colour), 4, 2.5
        )


def draw_crystal_cave(canvas: Canvas) -> None:
    props.draw_sky(canvas, 520, "#140c34", "#2c2870", "#28509c")
    canvas.draw_glow(create_ellipse(800, 400, 460, 320), "#40d0f0", 0.6)
    for x in (90, 330, 560, 1060, 1290, 1520):
        with canvas.apply_transform(x, 0, x_sign=canvas.rng.choice([1, -1])):
            canvas.fill_path(
                "M-90 0Q-20 150-18 270T-80 520H90Q24 400 20 280T100 0Z",
                canvas.create_gradient("#20184c", "#343480"),
            )
    for x, y, random_scale in canvas.sample_positions(18, 0, 490, 1600, 500):
        _draw_dripstone(canvas, x, y, 0.6 * random_scale, "#343c84", 0)
    props.draw_land(canvas, "M-20 500Q400 450 800 486T1620 480", "#403c88", "#241850", 2)
    props.draw_ground_patches(canvas, 520, "#7060b8", 60)
    river = (
        "M740 484C620 540 860 570 640 640C400 716 560 800 300 930H1130C1240 780 900 750 1000 660"
        "C1100 560 800 540 870 484Z"
    )
    props.draw_water(canvas, river, "#70f8f0", "#1880d8", "#6858a8", 220)
    canvas.draw_glow(create_ellipse(780, 700, 480, 240), "#60f0ff", 0.3)
    canvas.fill_path(create_ellipse(805, 330, 110, 110), "#100c30")
    canvas.fill_path(
        "M736 492L748 316Q806 286 862 316L874 492Z", canvas.create_gradient("#1878c0", "#b8ffff")
    )
    canvas.stroke_path("M762 330V440M790 320V410M816 350V470M846 330V430", WHITE, 4, 0.6)
    for x, y, scale in (
        (745, 262, 1.1),
        (860, 258, 1.2),
        (800, 240, 1),
        (690, 330, 1.2),
        (915, 336, 1.2),
        (676, 410, 1.5),
        (926, 414, 1.4),
        (660, 496, 1.7),
        (944, 496, 1.6),
    ):
        with canvas.apply_transform(x, y, scale):
            canvas.draw_shape("M-46-4L-44-40-16-62 24-56 48-28 42 2 0 10Z", "#443c8c", 8, 1.6)
            canvas.fill_path("M-42-39L-15-59 22-54 2-34Z", "#6860b0")
    canvas.fill_path(canvas.create_scalloped_path(805, 492, 84, 14, 12), "#e8ffff")
    for x, _, random_scale in canvas.sample_positions(26, 0, 0, 1600, 0):
        _draw_dripstone(
            canvas, x, 10, random_scale * (0.55 + abs(x - 800) / 1100), CAVE_ROCK_COLOUR, 180
        )
    canvas.draw_shape(
        "M-30-30H1630V760L1560 700 1570 560 1516 420 1530 290 1490 150 1360 70 1220 76 1060 36 930"
        " 56 800 34 640 60 520 40 370 84 220 66 120 170 64 280 88 430 34 550 44 690-30 760Z",
        "#2c2058",
        14,
    )
    canvas.stroke_path(
        "M1240 30l110 6 60 40M1516 110l50 110-6 90M330 36l-120-8-90 60M60 150L24 270l14 100",
        "#6858a8",
        4,
    )
    for x, y, scale in (
        (400, 600, 0.9),
        (460, 610, 0.5),
        (1180, 590, 1),
        (1120, 600, 0.55),
        (50, 640, 1.2),
        (1560, 620, 1.2),
    ):
        _draw_dripstone(canvas, x, y, scale, lighten_colour(CAVE_ROCK_COLOUR, 0.08), 0)
    for x, y, scale in ((700, 790, 0.6), (860, 690, 0.45), (1200, 860, 1), (330, 800, 0.7)):
        props.draw_rock(canvas, x, y, scale, "#6858a0")
    for x, y, scale, colour in (
        (560, 560, 0.36, "#50e0ff"),
        (1050, 540, 0.32, "#ff70d8"),
        (220, 690, 1.35, "#e858f0"),
        (1390, 720, 1.45, "#40d8ff"),
        (100, 900, 0.72, "#58f0b0"),
        (1510, 905, 0.66, "#ffc050"),
        (1160, 740, 0.4, "#b880ff"),
    ):
        _draw_crystals(canvas, x, y, scale, colour)
    props.draw_sparkles(canvas, 36, "#a0e8ff")


def _draw_dripstone(
    canvas: Canvas, x: float, y: float, scale: float, colour: str, rotation_deg: float
) -> None:
    with canvas.apply_transform(x, y, scale, rotation_deg):
        canvas.draw_shape(
            "M-50 0Q-30-40-28-80Q-14-120-12-160L0-226 14-150Q16-110 30-76Q32-36 52 0Q0 14-50 0Z",
            colour,
            12,
            2,
        )
        canvas.stroke_path(
            "M-27-76q20 10 40 4M-13-144q8 6 18 3M-36-34q26 10 50 4", lighten_colour(colour, 0.22), 3
        )


def _draw_crystals(canvas: Canvas, x: float, y: float, scale: float, colour: str) -> None:
    prism = "M-20 0L-34-180 0-240 34-180 20 0Z"
    with canvas.apply_transform(x, y, scale):
        canvas.draw_glow(create_ellipse(0, -100, 250), colour, 0.55)
        for part_x, size, rotation_deg in (
            (-30, 0.76, -26),
            (32, 0.82, 24),
            (0, 1.06, -3),
            (-46, 0.46, -56),
            (48, 0.5, 54),
            (8, 0.44, 10),
        ):
            with canvas.apply_transform(part_x, 0, size, rotation_deg):
                canvas.stroke_path(prism, darken_colour(colour, 0.7), 5 / size)
                canvas.fill_path(prism, canvas.create_gradient(colour, darken_colour(colour, 0.5)))
                canvas.fill_path(
                    "M-20 0L-34-180 0-240-12-172-7 0Z", lighten_colour(colour, 0.6), 0.85
                )
                canvas.fill_path(
                    "M-7 0L-12-172 0-240 14-172 8 0Z",
                    canvas.create_gradient(lighten_colour(colour, 0.4), colour),
                )
                canvas.stroke_path("M-34-180L-12-172H14L34-180", WHITE, 2, 0.7)
        for part_x in (-56, 30):
            props.draw_rock(canvas, part_x, 18, 0.66, CAVE_ROCK_COLOUR)
