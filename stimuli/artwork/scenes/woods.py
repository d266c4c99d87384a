"""The fairy's forest temple, the cherry grove and the mushroom terraces."""

from artwork import props
from artwork.canvas import (
    WHITE,
    Canvas,
    create_ellipse,
    create_rectangle,
    darken_colour,
    lighten_colour,
    mix_colours,
)

MOSS_COLOUR = "#58b040"
STONE_COLOUR = "#b0c0a4"


def draw_forest_temple(canvas: Canvas) -> None:
    props.draw_sky(canvas, 560, "#14584c", "#58b078", "#c8f0a0")
    for colour, width in (("#58ac7c", 26), ("#2c8060", 44)):
        for x in range(20, 1600, 4 * width + 20):
            x_offset = canvas.rng.uniform(-30, 30)
            canvas.stroke_path(
                f"M{x} 560Q{x - x_offset} 300 {x + x_offset} 0M{x} 280q10-70 70-130",
                colour,
                width * canvas.rng.uniform(0.5, 1),
            )
    canvas.fill_path(create_rectangle(0, 490, 1600, 100), "#30905c")
    for x in range(0, 1700, 110):
        props.draw_foliage(canvas, x, 500 + canvas.rng.uniform(-24, 14), 84, "#30905c", 0)
    props.draw_land(canvas, "M-20 560Q400 510 800 530T1620 540", "#68b848", "#1c6840", 2)
    props.draw_ground_patches(canvas, 560, "#b0e060")
    props.draw_grass(canvas, 570, "#1c683c")
    for row in range(5):
        y, half_width = 660 + row * 40 + 3 * row * row, 60 + 13 * row
        for x in (800 - half_width * 1.06 + row % 2 * 16, 806 + row % 2 * 16):
            canvas.draw_shape(
                create_rectangle(x, y, half_width, 28 + 4 * row, 12), STONE_COLOUR, 6, 2
            )
    _draw_temple(canvas)
    for x, y, scale in ((330, 700, 1.15), (1270, 690, 1.1)):
        _draw_ruined_column(canvas, x, y, scale)
    props.draw_tree(canvas, 90, 740, 2.05, "#289048", "#6c4830")
    props.draw_tree(canvas, 1520, 730, 2, "#289048", "#6c4830", -1)
    for x in range(380, 1300, 140):
        props.draw_foliage(canvas, x, canvas.rng.uniform(-20, 16), 100, "#207c44")
    for x, y, leaf_count in (
        (250, 280, 7),
        (400, 250, 5),
        (560, 60, 6),
        (1080, 60, 5),
        (1230, 260, 6),
        (1370, 280, 8),
    ):
        _draw_vine(canvas, x, y, leaf_count)
    for x in (520, 720, 960):
        canvas.fill_path(f"M{x} 0h60l260 800h-170Z", "#f8ffb0", 0.1)
    for x, y, random_scale in canvas.sample_positions(36, 0, 740, 1600, 890):
        if abs(x - 800) > 170:
            props.draw_flower(canvas, x, y, 6 * random_scale, canvas.rng.choice([WHITE, "#b0c8ff"]))
    props.draw_rock(canvas, 1130, 820, 0.9, "#88a090")
    for x, y, scale in (
        (520, 660, 0.6),
        (1090, 660, 0.6),
        (50, 910, 1.5),
        (270, 920, 1),
        (1540, 915, 1.5),
        (1340, 920, 0.9),
    ):
        props.draw_fern(canvas, x, y, scale, "#40b058")
    props.draw_sparkles(canvas, 34, "#f0ff80")


def _draw_temple(canvas: Canvas) -> None:
    with canvas.apply_transform(800, 560):
        canvas.draw_shadow(0, 60, 380)
        props.draw_masonry(
            canvas, create_rectangle(-250, -240, 500, 240), darken_colour(STONE_COLOUR, 0.25)
        )
        door = "M-62 0V-120a62 62 0 0 1 124 0V0Z"
        canvas.stroke_path(door, darken_colour(STONE_COLOUR, 0.6), 30)
        canvas.stroke_path(door, STONE_COLOUR, 24)
        canvas.fill_path(door, canvas.create_gradient("#28b8a0", "#e8ffd0"))
        canvas.draw_glow(create_ellipse(0, -70, 160), "#b0ffe0")
        for x in (-232, -130, 130, 232):
            _draw_column(canvas, x, 0, 236)
        props.draw_masonry(canvas, "M-290-262L0-390 290-262Z", STONE_COLOUR)
        canvas.draw_tube("M-296-264L0-394 296-264", STONE_COLOUR, 15)
        canvas.draw_shape(create_rectangle(-290, -266, 580, 32, 3), STONE_COLOUR, 8)
        canvas.draw_glow(create_ellipse(0, -316, 70), "#80ffe0", 0.9)
        canvas.draw_shape("M0-348L22-316 0-284-22-316Z", "#50f0d0", 6, 2.5)
        props.draw_masonry(canvas, create_rectangle(-310, 0, 620, 56), STONE_COLOUR, 28)
        props.draw_stairs(canvas, 0, 150, 6, lighten_colour(STONE_COLOUR))
        for x, y, radius in (
            (-220, -296, 46),
            (-160, -326, 32),
            (250, -274, 40),
            (-280, 4, 34),
            (210, 10, 28),
        ):
            props.draw_foliage(canvas, x, y, radius, MOSS_COLOUR)
        for x, leaf_count in ((-200, 6), (-170, 3), (262, 7), (96, 3)):
            _draw_vine(canvas, x, -262, leaf_count)


def _draw_column(canvas: Canvas, x: float, y: float, height: float) -> None:
    canvas.draw_shape(create_rectangle(x - 24, y - height, 48, height), STONE_COLOUR, 11, 2.5)
    canvas.stroke_path(
        "".join(f"M{x + part_x} {y}v{-height}" for part_x in (-12, 0, 12)),
        darken_colour(STONE_COLOUR, 0.35),
        2,
    )
    for level in (y - height, y - 20):
        canvas.draw_shape(create_rectangle(x - 34, level, 68, 20, 4), STONE_COLOUR, 5, 2.5)


def _draw_ruined_column(canvas: Canvas, x: float, y: float, scale: float) -> None:
    with canvas.apply_transform(x, y, scale):
        canvas.draw_shadow(8, 2, 70)
        _draw_column(canvas, 0, 0, 170)
        canvas.draw_glow(create_ellipse(0, -206, 90), "#80ffe0", 0.9)
        canvas.draw_shape(create_ellipse(0, -206, 22), "#90ffe0", 5, 2)
        canvas.draw_shape("M-42-196H42Q36-168 0-168T-42-196Z", STONE_COLOUR, 5, 2.5)
        _draw_vine(canvas, -18, -160, 5)
        props.draw_foliage(canvas, 30, -4, 26, MOSS_COLOUR)


def _draw_vine(canvas: Canvas, x: float, y: float, leaf_count: int) -> None:
    canvas.stroke_path(f"M{x} {y}q8 12 0 24" + "t0 24" * (leaf_count - 1), "#1c5830", 4)
    for i in range(1, leaf_count + 1):
        with canvas.apply_transform(x, y + 24 * i, x_sign=(-1) ** i):
            canvas.draw_shape("M0 0Q16-10 24 10Q6 16 0 0Z", "#80d048", 2, 1.2)


def draw_cherry_grove(canvas: Canvas) -> None:
    blossom_colour, bark_colour = "#ffa0c8", "#744050"
    props.draw_sky(canvas, 440, "#98d0ff", "#ffe0f0", "#fff4e8")
    props.draw_cloud(canvas, 590, 130, 0.9)
    props.draw_cloud(canvas, 1040, 180, 0.7)
    props.draw_mountain(canvas, 800, 420, 1.05, "#a8a0e0")
    canvas.fill_path(create_rectangle(0, 400, 1600, 100), "#f0a8cc")
    for y, colour in ((385, "#ffd4e8"), (425, "#fcbcdc")):
        for x in range(0, 1700, 84):
            props.draw_foliage(
                canvas, x, y + canvas.rng.uniform(-14, 14) - abs(x - 800) / 14, 66, colour, 0
            )
    props.draw_land(canvas, "M-20 430Q300 400 700 456T1620 420", "#c8ec90", "#78c460", 1.5)
    props.draw_ground_patches(canvas, 480, "#ffd0e4", 60, 0.6)
    props.draw_grass(canvas, 490, "#58a450", 70)
    stream = (
        "M810 478C700 510 900 540 760 610C620 680 720 780 520 930H980C1020 790 870 730 910 630"
        "C960 530 780 510 850 480Z"
    )
    props.draw_water(canvas, stream, "#b0e8f8", "#50b4e8", "#e8e0c0", 200)
    for x, y, scale, x_sign in (
        (600, 490, 0.5, 1),
        (1030, 500, 0.54, -1),
        (430, 540, 0.74, -1),
        (1200, 560, 0.78, 1),
    ):
        props.draw_tree(canvas, x, y, scale, "#ffb4d4", bark_colour, x_sign)
    props.draw_arched_bridge(canvas, 812, 690, 1.1, "#e83838", "#e0b080")
    for x, y, scale, x_sign in ((170, 740, 1.65, 1), (1450, 750, 1.7, -1)):
        props.draw_tree(canvas, x, y, scale, blossom_colour, bark_colour, x_sign)
        for part_x, part_y, random_scale in canvas.sample_positions(
            44, x - 140 * scale, y - 350 * scale, x + 140 * scale, y - 215 * scale
        ):
            props.draw_flower(
                canvas, part_x, part_y, 7 * random_scale, canvas.rng.choice([WHITE, "#f870a8"])
            )
    _draw_stone_lantern(canvas, 350, 830)
    for x, y, scale in ((540, 820, 0.7), (1050, 850, 0.8)):
        props.draw_rock(canvas, x, y, scale, "#b8b4c4")
    for x, y, scale in ((70, 900, 1.2), (1290, 880, 0.9), (1530, 910, 1.2)):
        props.draw_bush(canvas, x, y, scale, "#f880b4")
    for x, y, random_scale in canvas.sample_positions(130, 0, 0, 1600, 900):
        with canvas.apply_transform(x, y, random_scale, canvas.rng.uniform(0, 360)):
            canvas.draw_shape("M0 9Q-11-2-4-9L0-5 4-9Q11-2 0 9Z", "#ffd8e8", 0, 0.4)


def _draw_stone_lantern(canvas: Canvas, x: float, y: float) -> None:
    grey = "#c4c0cc"
    with canvas.apply_transform(x, y):
        canvas.draw_shadow(8, 0, 70)
        for part in (
            create_rectangle(-16, -84, 32, 70),
            create_rectangle(-42, -20, 84, 20, 6),
            create_rectangle(-30, -140, 60, 50),
            create_rectangle(-44, -94, 88, 16, 5),
            create_ellipse(0, -182, 11),
        ):
            canvas.draw_shape(part, grey, 6, 2.5)
        canvas.draw_shape(
            "M-68-146Q-24-148-10-174H10Q24-148 68-146Q60-132 0-132T-68-146Z", grey, 6, 2.5
        )
        canvas.draw_shape(create_rectangle(-15, -126, 30, 26, 4), "#ffe070", 0, 2)


def draw_mushroom_terraces(canvas: Canvas) -> None:
    props.draw_sky(canvas, 380, "#4858c0", "#b090e0", "#ffd0b0")
    props.draw_sun(canvas, 960, 130, 44, "#fff0d0")
    for x, y, random_scale in canvas.sample_positions(14, 0, 300, 1600, 330):
        with canvas.apply_transform(x, y, random_scale):
            canvas.fill_path("M-10 0L-7-90H-56C-50-150 50-150 56-90H7L10 0Z", "#9078d0", 0.6)
    # Red mushrooms resemble the target, so none is drawn near the board.
    terraces = (
        (290, "q200-50 420-10t420-6t400 0t400-10", [(660, 0.5, "#40a8f0"), (1090, 0.4, "#ff9830")]),
        (
            410,
            "q260 50 480 10t380 10t420-20t360 10",
            [(470, 0.75, "#ff9830"), (860, 0.5, "#b060e8"), (1240, 0.9, "#40a8f0")],
        ),
        (
            580,
            "q220-40 440 0t460 10t380-10t360 10",
            [(190, 1.75, "#f04858"), (1030, 0.5, "#ffc838")],
        ),
        (
            760,
            "q240 50 460 10t420 10t400-20t360 0",
            [(1440, 1.7, "#b060e8"), (370, 0.72, "#40a8f0"), (1240, 0.55, "#ff9830")],
        ),
    )
    props.draw_land(canvas, "M-20 270Q400 220 800 256T1620 240", "#90dcb0", "#48b090")
    for level, (y, edge_path, _) in enumerate(terraces):
        _draw_terrace(
            canvas, y, edge_path, mix_colours("#78d8a4", "#24a080", level / 3), 40 + 10 * level
        )
    for x, y, scale in ((720, 404, 0.76), (600, 592, 0.92), (900, 762, 1.06)):
        with canvas.apply_transform(x, y, scale):
            props.draw_stairs(canvas, 0, 90, 6, "#e8d0b0")
    for y, _, mushrooms in terraces:
        for x, scale, colour in mushrooms:
            _draw_toadstool(canvas, x, y - 36, scale, colour)
            _draw_toadstool(canvas, x + 70 * scale, y - 30, 0.24 * scale, colour)
    for x, y, scale, colour in (
        (90, 900, 0.8, "#ffc838"),
        (200, 896, 0.36, "#f04858"),
        (1540, 905, 0.5, "#f04858"),
        (700, 730, 0.26, "#b060e8"),
        (1130, 896, 0.3, "#40a8f0"),
    ):
        _draw_toadstool(canvas, x, y, scale, colour)
    props.draw_sparkles(canvas, 20, "#fff0c0")


def _draw_terrace(
    canvas: Canvas, y: float, edge_path: str, grass_colour: str, wall_height: float
) -> None:
    soil_colour = "#a86858"
    wall = props.draw_land(
        canvas, f"M-20 {y}{edge_path}", soil_colour, darken_colour(soil_colour, 0.6)
    )
    with canvas.clip_to_path(wall):
        for x, part_y, random_scale in canvas.sample_positions(
            150, 0, y - 20, 1600, y + wall_height + 30
        ):
            canvas.draw_shape(
                create_ellipse(x, part_y, 18 * random_scale, 9 * random_scale),
                lighten_colour(soil_colour, 0.15),
                3,
                1,
            )
    lawn = props.draw_land(
        canvas,
        f"M-20 {y + wall_height}{edge_path}",
        grass_colour,
        darken_colour(grass_colour, 0.15),
        2,
    )
    with canvas.clip_to_path(lawn):
        props.draw_grass(canvas, y + wall_height, darken_colour(grass_colour, 0.3), 70)
        for x, part_y, random_scale in canvas.sample_positions(
            26, 0, y + wall_height, 1600, y + wall_height + 130
        ):
            props.draw_flower(canvas, x, part_y, random_scale * y / 150, "#fff0f8")
    canvas.stroke_path(
        f"M-20 {y + wall_height + 10}{edge_path}", darken_colour(grass_colour, 0.5), 20, 0.25
    )
    canvas.draw_tube(f"M-20 {y}{edge_path}", lighten_colour(grass_colour, 0.3), 13, 2)


def _draw_toadstool(canvas: Canvas, x: float, y: float, scale: float, colour: str) -> None:
    cap = "M-136-170C-130-290 130-300 140-176Q70-200 0-198T-136-170Z"
    outline_width = 2.6 / scale**0.6
    with canvas.apply_transform(x, y, scale, canvas.rng.uniform(-5, 5)):
        canvas.draw_shadow(6, 0, 70)
        canvas.draw_shape(create_ellipse(2, -174, 136, 30), "#ecc8a8", 0, outline_width)
        for part_x in range(-120, 130, 20):
            canvas.stroke_path(
                f"M{part_x / 8}-184L{part_x} {-146 - part_x * part_x / 900}", "#b88870", 2
            )
        canvas.draw_shape(
            "M-18-184C-12-120-40-60-36-10Q0 12 38-10C34-60 22-120 24-184Z",
            "#fff0d8",
            11,
            outline_width,
        )
        canvas.draw_shape(
            "M-20-132H26L40-100 20-106 6-96-10-106-34-100Z", "#fff8e8", 5, outline_width * 0.7
        )
        canvas.draw_shape(cap, colour, 11, outline_width)
        with canvas.clip_to_path(cap):
            for part_x, part_y, radius in (
                (-84, -214, 17),
                (-28, -240, 20),
                (42, -226, 16),
                (96, -208, 13),
                (20, -266, 13),
                (80, -250, 11),
            ):
                canvas.fill_path(create_ellipse(part_x, part_y, radius, 0.7 * radius), "#fff8e8")
