"""The skull's red plateau and the camel's oasis."""

from artwork import props
from artwork.canvas import Canvas, create_ellipse, create_rectangle, darken_colour, lighten_colour

SANDSTONE_COLOUR = "#d05c34"


def draw_skull_plateau(canvas: Canvas) -> None:
    props.draw_sky(canvas, 470, "#702c70", "#e8584c", "#ffb858")
    props.draw_sun(canvas, 796, 440, 52, "#ffe080")
    for x, y, scale in ((560, 110, 1.1), (1040, 160, 0.8), (1420, 70, 1), (150, 60, 0.8)):
        props.draw_cloud(canvas, x, y, scale, "#ffa888")
    props.draw_land(
        canvas,
        "M-20 400H440L470 290H530L545 350 640 470H960L1010 250H1050L1060 300H1110L1140 400H1620",
        "#c85858",
        "#ffc080",
    )
    # No skull is drawn near the board, where it could be confused with the target.
    canvas.draw_shape(
        "M600 510L640 400 636 300 680 250H900L950 310 946 410 1000 510H884L872 390Q796 300 722 390"
        "L706 510Z",
        "#dc7448",
        14,
        2,
    )
    canvas.stroke_path(
        "M642 310q150 16 300 4M646 400l66 4M882 404l60 4M630 460l76 4M886 464l84 2",
        "#f0a070",
        9,
        0.6,
    )
    props.draw_land(canvas, "M-20 520Q400 470 800 496T1620 500", "#f0a058", "#cc6438", 2)
    props.draw_ground_patches(canvas, 530, "#ffc880")
    for x, y, random_scale in canvas.sample_positions(26, 0, 560, 1600, 890):
        with canvas.apply_transform(
            x, y, random_scale * y / 700, x_sign=canvas.rng.choice([1, -1])
        ):
            canvas.stroke_path(
                "M-60 0l34-8 22 12 36-6 30 10M-4 4l-10 18-26 6M32-2l12-14", "#983c28", 2.5, 0.6
            )
    _draw_mesa(canvas, 200, 610, 1.08, SANDSTONE_COLOUR)
    _draw_mesa(canvas, 1410, 580, 0.94, SANDSTONE_COLOUR)
    for x, y, scale in (
        (440, 640, 0.8),
        (30, 690, 1),
        (1170, 610, 0.7),
        (930, 850, 0.6),
        (1550, 880, 1.3),
    ):
        props.draw_rock(canvas, x, y, scale, "#b85840")
    for x, y, scale in (
        (70, 890, 1.05),
        (560, 560, 0.4),
        (1060, 570, 0.45),
        (1520, 730, 0.7),
        (300, 800, 0.55),
    ):
        _draw_cactus(canvas, x, y, scale)
    with canvas.apply_transform(1300, 810):
        canvas.draw_shadow(0, 10, 150)
        for x, size in ((70, 0.65), (30, 0.85), (-14, 1), (-60, 1.05), (-104, 0.9)):
            with canvas.apply_transform(x, 0, size):
                canvas.draw_shape("M0 0C-34-40-24-100 26-122C-4-86-4-44 16 0Z", "#fcf0d8", 5, 2.5)
        for x in range(-110, 130, 24):
            canvas.draw_shape(
                create_rectangle(x, -6 + x / 20, 21, 19 - x / 20, 6), "#fcf0d8", 4, 2.5
            )


def _draw_mesa(canvas: Canvas, x: float, y: float, scale: float, colour: str) -> None:
    cliff = (
        "M-290 0L-236-90-226-250-206-270-200-430-160-460H150L196-436 204-300 226-270 236-100 296 0"
        "Q0 44-290 0Z"
    )
    with canvas.apply_transform(x, y, scale):
        canvas.draw_shadow(10, 14, 330)
        canvas.draw_shape(cliff, colour, 26)
        with canvas.clip_to_path(cliff):
            for level in range(-400, 0, 76):
                canvas.stroke_path(
                    f"M-300 {level}q150 22 300 4t300 6", lighten_colour(colour, 0.3), 16, 0.45
                )
                canvas.stroke_path(
                    f"M-300 {level + 16}q150 22 300 4t300 6", darken_colour(colour, 0.4), 2.5, 0.6
                )
            canvas.stroke_path(
                "M-176-420l8 70-14 50M176-400l-10 60 16 70M-200-200l10 60-20 70M204-190"
                "l-8 70 18 50",
                darken_colour(colour, 0.5),
                3,
            )
        canvas.draw_shape(
            "M-200-430L-160-460H150L196-436Q0-404-200-430Z", lighten_colour(colour, 0.35), 0, 2
        )
        _draw_carved_skull(canvas, 0, -232, 1, lighten_colour(colour, 0.5))
        for part_x in (-180, 184):
            _draw_carved_skull(canvas, part_x, -76, 0.3, lighten_colour(colour, 0.4))


def _draw_carved_skull(canvas: Canvas, x: float, y: float, scale: float, stone_colour: str) -> None:
    head = (
        "M-70-156H64L126-110 144-30 124 30 132 66 84 92 76 160H-76"
        "L-84 92-132 66-124 30-144-30-126-110Z"
    )
    cavity_colour = "#481c30"
    with canvas.apply_transform(x, y, scale):
        canvas.stroke_path(head, darken_colour(SANDSTONE_COLOUR, 0.42), 30)
        canvas.draw_shape(head, stone_colour, 15)
        for _ in canvas.iterate_mirrored():
            canvas.fill_path("M20-26L84-66 114-36 104 12 62 26 28 8Z", cavity_colour)
            canvas.fill_path("M-1 20L24 68-1 60Z", cavity_colour)
            canvas.stroke_path("M16-46L84-86M92 50l26-8", darken_colour(stone_colour, 0.4), 4)
        canvas.fill_path("M-66 104H66V186H-66Z", cavity_colour)
        canvas.draw_shape(
            "M-84 100L-64 180H64L84 100 98 104 86 200 50 228H-50L-86 200-98 104Z", stone_colour, 7
        )
        for part_x in range(-68, 68, 34):
            canvas.draw_shape(create_rectangle(part_x + 2, 96, 30, 46, 7), stone_colour, 5, 2.5)
            canvas.draw_shape(
                create_rectangle(0.9 * part_x + 2, 164, 27, 26, 7), stone_colour, 5, 2.5
            )
        canvas.stroke_path("M-20-156l12 34-20 22 10 22", darken_colour(stone_colour, 0.6), 3.5)


def _draw_cactus(canvas: Canvas, x: float, y: float, scale: float) -> None:
    with canvas.apply_transform(x, y, scale):
        canvas.draw_shadow(14, 12, 70)
        canvas.draw_tube("M0-70H-30Q-58-70-58-100V-140M0-100H30Q56-100 56-128V-170", "#58a048", 30)
        canvas.draw_tube("M0-6V-200", "#58a048", 44)
        canvas.stroke_path("M-9 0V-200M9 0V-200M-58-104V-142M56-130V-172", "#2c6438", 2.5)
        props.draw_flower(canvas, 4, -224, 9, "#ff70a0")


def draw_pyramid_oasis(canvas: Canvas) -> None:
    props.draw_sky(canvas, 420, "#2c9cf0", "#90d8ff", "#f0f8e0")
    props.draw_sun(canvas, 1130, 110, 52, "#fff4a0")
    for x, y, scale in ((560, 120, 0.9), (900, 210, 0.6), (1480, 130, 0.8)):
        props.draw_cloud(canvas, x, y, scale)
    props.draw_land(canvas, "M-20 380Q300 320 620 380T1200 350T1620 370", "#fce4a0", "#f8d880")
    _draw_pyramid(canvas, 1010, 410, 0.36)
    _draw_pyramid(canvas, 730, 440, 0.66)
    props.draw_land(
        canvas,
        "M-20 470Q300 400 700 462Q1000 480 1240 420Q1440 380 1620 440",
        "#ffdc78",
        "#f4c058",
        1,
    )
    canvas.fill_path("M1240 420Q1440 380 1620 440V520Q1440 520 1400 460T1240 420Z", "#e0a448", 0.5)
    _draw_pyramid(canvas, 230, 560, 1.16)
    props.draw_land(canvas, "M-20 650Q200 560 480 610T1000 560T1620 560", "#ffe490", "#f0b850", 1)
    canvas.fill_path("M-20 760Q220 660 480 760T900 900H560Q400 760-20 830Z", "#dc9c40", 0.35)
    for x, y, random_scale in canvas.sample_positions(46, 0, 640, 1600, 890):
        canvas.stroke_path(
            f"M{x} {y}q{22 * random_scale}-9 {44 * random_scale} 0t{44 * random_scale} 0",
            "#d09038",
            2.5,
            0.55,
        )
    canvas.fill_path(canvas.create_scalloped_path(1250, 725, 400, 140, 24), "#a0c858")
    pond = (
        "M930 730C920 660 1060 640 1200 636C1380 620 1580 650 1574 730C1570 810 1400 836 1260 824"
        "C1120 816 1090 790 1020 786Q936 780 930 730Z"
    )
    props.draw_water(canvas, pond, "#48d8e0", "#1898d0", "#fff0b8")
    for x, y, scale, x_sign in ((1240, 616, 0.74, 1), (1500, 640, 1.16, -1), (1380, 610, 0.6, 1)):
        _draw_palm(canvas, x, y, scale, x_sign)
    for x, y, scale in (
        (1120, 630, 0.45),
        (1560, 660, 0.7),
        (930, 800, 0.6),
        (1520, 860, 0.9),
        (1430, 876, 0.6),
    ):
        props.draw_fern(canvas, x, y, scale, "#48b048")
    for x, y, scale in ((1080, 850, 0.6), (560, 680, 0.45), (330, 850, 0.7)):
        props.draw_rock(canvas, x, y, scale, "#d8a868")
    with canvas.apply_transform(130, 840):
        canvas.draw_shadow(20, 0, 90)
        canvas.draw_shape("M-32-20L-22-210 0-246 22-210 32-20Z", "#ecc078", 12)
        canvas.draw_shape(create_rectangle(-48, -24, 96, 26, 3), "#dca860", 7)
        canvas.stroke_path(
            create_ellipse(-2, -182, 8, 10) + "M-2-172v26m-11-18h22M-14-122l6-8 6 8 6-8 6 8"
            "M-16-92q14-14 28 0q-14 12-28 0M-14-48l12-20 12 20Z",
            "#905828",
            3,
        )


def _draw_pyramid(canvas: Canvas, x: float, y: float, scale: float) -> None:
    with canvas.apply_transform(x, y, scale):
        props.draw_masonry(canvas, "M0-380L310-24 110 20Z", "#cc8c44", 28)
        props.draw_masonry(canvas, "M0-380L110 20-310 0Z", "#fcd070", 28)
        canvas.draw_shape("M0-380L56-316 19-310-54-314Z", "#ffe858", 6, 2.5)
        canvas.draw_shape("M-116 12L-104-104H-16L-4 16Z", "#e8b060", 6)
        canvas.fill_path("M-88 14L-82-74H-38L-32 15Z", "#583020")
        canvas.draw_shape(create_rectangle(-116, -118, 112, 20, 3), "#30a8b8", 4, 2.5)


def _draw_palm(canvas: Canvas, x: float, y: float, scale: float, x_sign: int) -> None:
    with canvas.apply_transform(x, y, scale, x_sign=x_sign):
        canvas.draw_shadow(10, 0, 60)
        for i in range(10):
            with canvas.apply_transform(0.6 * i * i, -30 * i, 1 - 0.035 * i, 2.2 * i):
                canvas.draw_shape("M-17 0Q0 8 17 0L22-36H-22Z", "#b07840", 6, 2.5)
        for frond_x_sign, rotation_deg in (
            (1, -58),
            (-1, -52),
            (1, -18),
            (-1, -12),
            (1, 24),
            (-1, 30),
        ):
            with canvas.apply_transform(58, -304, 1, rotation_deg, frond_x_sign):
                canvas.draw_shape(
                    "M0 0C40-56 130-50 170 30L134 6 130-10 116 4 96-2 92-18 78-2 56-2 52-14 40 2Z",
                    "#38a848",
                    6,
                    2.5,
                )
        for part_x, part_y in ((44, -292), (72, -290), (58, -278)):
            canvas.draw_shape(create_ellipse(part_x, part_y, 13), "#805028", 4, 2)
