"""The animal targets, each drawn within 200 units of the origin."""

from artwork.canvas import (
    OUTLINE_COLOUR,
    WHITE,
    Canvas,
    create_ellipse,
    darken_colour,
    lighten_colour,
)
from artwork.characters.faces import OUTLINE_WIDTH, draw_wide_eye


def draw_camel(canvas: Canvas) -> None:
    coat_colour = "#e4a454"
    canvas.draw_tube("M150 20Q180 36 176 78", coat_colour, 9, 4)
    canvas.draw_shape("M176 68Q196 96 178 114Q160 96 176 68Z", "#8c5428", 3, 4)
    for x, x_offset, colour in (
        (8, 12, darken_colour(coat_colour)),
        (98, -10, darken_colour(coat_colour)),
        (-26, -8, coat_colour),
        (130, 10, coat_colour),
    ):
        canvas.draw_tube(f"M{x} 60l{x_offset / 2} 62 {x_offset / 2} 48", colour, 22, OUTLINE_WIDTH)
        canvas.draw_shape(f"M{x + x_offset - 24} 182q0-20 20-20t20 20Z", "#8c5c34", 3, 4)
    canvas.draw_shape(
        "M-116-90C-122-20-118 66-44 80Q-20 106 50 102C130 106 166 76 160 20C156-30 142-76 114-76"
        "C86-76 82-26 66-26C50-26 46-82 16-82C-16-82-18-14-38 0C-62 10-66-40-58-100Z",
        coat_colour,
        13,
        OUTLINE_WIDTH,
    )
    for x, y in ((16, -76), (114, -70)):
        canvas.draw_shape(canvas.create_scalloped_path(x, y, 19, 9, 7), "#a86830", 3, 3)
    blanket = "M22-10Q66-34 110-10L116 58Q66 72 16 58Z"
    for x in range(22, 116, 22):
        canvas.draw_shape(create_ellipse(x, 72 - abs(x - 66) / 9, 6, 9), "#ffd040", 2, 3)
    canvas.draw_shape(blanket, "#d83040", 5, 4)
    with canvas.clip_to_path(blanket):
        canvas.stroke_path("M10 44Q66 58 122 44", "#20b8b8", 10)
        canvas.stroke_path("M12 22l14-14 14 16 13-16 13 16 13-16 13 16 14-16 14 14", "#ffd040", 5)
    canvas.draw_shape("M-64-146Q-44-176-24-166Q-24-138-54-126Z", coat_colour, 4, 4)
    canvas.draw_shape(
        "M-48-116C-46-170-116-180-138-140C-176-142-192-118-186-96C-182-62-140-62-110-70"
        "C-72-66-50-86-48-116Z",
        coat_colour,
        7,
        OUTLINE_WIDTH,
    )
    canvas.fill_path(
        "M-142-136C-174-138-188-118-183-97C-178-66-144-65-122-71Q-116-116-142-136Z",
        lighten_colour(coat_colour, 0.5),
    )
    canvas.draw_shape(canvas.create_scalloped_path(-90, -166, 22, 10, 7), "#a86830", 3, 4)
    draw_wide_eye(canvas, -97, -124, 19, "#8c5428", -3)
    canvas.stroke_path("M-118-136Q-96-152-76-134l8-6", OUTLINE_COLOUR, 5)
    canvas.stroke_path("M-184-94Q-146-78-116-94M-168-120l11 4", OUTLINE_COLOUR, 5)
    canvas.fill_path(create_ellipse(-88, -88, 14, 9), "#ff6c70", 0.5)
    canvas.draw_tube("M-114-22Q-90-6-62-26", "#20b8b8", 9, 3)
    canvas.draw_shape(create_ellipse(-92, -2, 10), "#ffd040", 3, 3)


def draw_bat(canvas: Canvas) -> None:
    fur_colour = "#74609c"
    for _ in canvas.iterate_mirrored():
        canvas.draw_shape(
            "M36 10Q84-20 112-104Q190-56 190 66Q160 34 138 82Q110 46 88 98Q64 66 34 96Z",
            "#a060c0",
            9,
            OUTLINE_WIDTH,
        )
        canvas.stroke_path("M112-98Q144-20 138 76M112-98Q108 0 88 92", "#50306c", 5)
        canvas.draw_tube("M40 10Q88-20 112-102Q186-56 188 58M112-102l-8-16", "#5c4880", 8, 3)
        canvas.draw_tube("M22 118l6 30m0 0l-11 12m11-12l2 16m-2-16l13 9", "#5c4880", 6, 3)
        canvas.draw_shape("M14-78Q34-138 76-162Q98-104 68-48Z", fur_colour, 6, OUTLINE_WIDTH)
        canvas.fill_path("M36-84Q48-118 69-136Q78-100 62-70Z", "#ffa0b8")
    canvas.draw_shape(create_ellipse(0, 66, 52, 64), fur_colour, 9, OUTLINE_WIDTH)
    canvas.fill_path(canvas.create_scalloped_path(0, 76, 27, 34), "#c8b4e0")
    canvas.draw_shape(
        "M-16-92L-8-112 2-96 14-110 18-92C60-86 76-56 76-30L88-16 74-12C64 26 30 36 0 36"
        "C-30 36-64 26-74-12L-88-16-76-30C-76-56-60-86-16-92Z",
        fur_colour,
        8,
        OUTLINE_WIDTH,
    )
    for x in (-31, 31):
        draw_wide_eye(canvas, x, -42, 22, "#ffb020", -x / 12)
    for _ in canvas.iterate_mirrored():
        canvas.draw_shape("M10 8L19 28 27 3Z", WHITE, 0, 2.5)
        canvas.fill_path(create_ellipse(54, -6, 11, 7), "#ff80a8", 0.7)
    canvas.stroke_path("M-34-1Q0 19 34-1", OUTLINE_COLOUR, 5)
    canvas.draw_shape("M-10-16Q0-22 10-16Q0 0-10-16Z", "#ffa0b8", 0, 2.5)


def draw_dragon(canvas: Canvas) -> None:
    skin_colour, belly_colour, fin_colour = "#40b848", "#ffe898", "#ff8428"
    canvas.draw_shape(
        "M40 20Q54-70 108-128Q176-92 188-14Q160-34 144 4Q120-20 102 24Q74 4 56 52Z",
        fin_colour,
        8,
        OUTLINE_WIDTH,
    )
    canvas.stroke_path(
        "M108-122Q142-70 144-2M108-122Q110-50 102 18", darken_colour(fin_colour, 0.5), 4
    )
    canvas.draw_tube("M44 20Q56-68 108-126Q172-92 186-20", skin_colour, 9, 3)
    canvas.draw_shape("M166 34L190 80 166 76 142 86Z", fin_colour, 4, 4)
    canvas.draw_shape(
        "M60 100C110 136 152 126 160 76H172C180 160 110 180 50 162Z", skin_colour, 7, OUTLINE_WIDTH
    )
    for x, y, rotation_deg in (
        (24, -116, 50),
        (38, -84, 78),
        (40, -48, 85),
        (46, -14, 70),
        (72, 52, 62),
        (86, 88, 66),
    ):
        with canvas.apply_transform(x, y, rotation_deg=rotation_deg):
            canvas.draw_shape("M-15 6L0-24 15 6Z", fin_colour, 3, 4)
    canvas.draw_shape(
        create_ellipse(-42, 168, 34, 15), darken_colour(skin_colour, 0.15), 4, OUTLINE_WIDTH
    )
    body = "M-34-50C-24 0-62 40-60 104C-58 186 94 190 90 108C88 50 40 20 40-70Z"
    canvas.draw_shape(body, skin_colour, 11, OUTLINE_WIDTH)
    with canvas.clip_to_path(body):
        front = "M-40-50H0C0 10 26 60 22 120Q18 170-20 180H-80Z"
        canvas.draw_shape(front, belly_colour, 0, 2)
        with canvas.clip_to_path(front):
            canvas.stroke_path(
                "".join(f"M-70 {y}q46 18 96 0" for y in range(-10, 160, 25)), "#d0a048", 4
            )
    canvas.draw_shape(create_ellipse(58, 126, 36, 40), skin_colour, 7, 4)
    canvas.draw_shape(create_ellipse(46, 168, 38, 16), skin_colour, 4, 4)
    for x, y in ((14, 172), (30, 176), (-70, 172), (-54, 176)):
        canvas.draw_shape(f"M{x - 7} {y + 6}q4-18 14-8v8Z", WHITE, 0, 2.5)
    canvas.draw_tube("M42 48Q28 78 2 68", skin_colour, 20, 4)
    for x, y in ((-38, -4), (0, 0)):
        with canvas.apply_transform(x, y):
            canvas.draw_shape("M-16-134Q-6-174 32-184Q14-160 14-126Z", belly_colour, 4, 4)
    canvas.draw_shape("M-104-62L-40-70-10-50Q-50-12-92-30Q-108-40-104-62Z", "#781c38", 0, 4)
    canvas.draw_shape("M-96-36Q-50-28-16-62L10-50Q-30-2-88-18Q-102-24-96-36Z", skin_colour, 4, 4)
    canvas.draw_shape(
        "M34-88C34-152-50-164-74-116Q-94-114-104-122C-140-124-146-70-116-64Q-60-54-26-66"
        "Q-22-44-6-40Q34-50 34-88Z",
        skin_colour,
        6,
        OUTLINE_WIDTH,
    )
    for x in (-104, -76, -52):
        canvas.draw_shape(f"M{x}-61l7 14 7-13Z", WHITE, 0, 2)
    draw_wide_eye(canvas, -30, -104, 21, "#e87818", -4)
    canvas.fill_path(create_ellipse(-114, -100, 5, 7), OUTLINE_COLOUR)
    canvas.fill_path(create_ellipse(4, -72, 13, 9), "#ff8870", 0.7)
    with canvas.apply_transform(-96, -44):
        canvas.draw_shape(
            "M0 0C-40-16-84 0-90 44L-76 36Q-90 70-74 104L-62 78-50 96Q-30 70-34 50L-20 56"
            "Q-26 22 0 0Z",
            "#ff5820",
            0,
            4,
        )
        canvas.fill_path("M-6 1C-44-4-68 16-70 66L-56 48-48 62Q-46 24-6 1Z", "#ffe040")


def draw_goldfish(canvas: Canvas) -> None:
    body_colour, fin_colour = "#ff8414", "#ffb040"
    fin_ray_colour = darken_colour(body_colour, 0.15)
    canvas.draw_shape(
        "M70 4C90-60 130-116 180-112C194-70 170-24 146 8C176 40 192 90 172 128C120 126 88 76 70 20"
        "Z",
        fin_colour,
        9,
        OUTLINE_WIDTH,
    )
    canvas.stroke_path(
        "M92-4Q124-60 164-90M100 4Q130-16 152-46M100 16Q134 40 154 68M92 24Q116 78 156 108",
        fin_ray_colour,
        4,
    )
    canvas.draw_shape("M-76-76C-60-140 0-158 44-142Q30-110 58-50Z", fin_colour, 7, OUTLINE_WIDTH)
    canvas.stroke_path("M-40-90Q-26-122 0-136M-6-86Q2-110 18-126", fin_ray_colour, 4)
    for x in (-62, 6):
        canvas.draw_shape(f"M{x} 90q-4 54 46 66q14-36-4-76Z", fin_colour, 6, OUTLINE_WIDTH)
    body = (
        "M-168 12C-160-60-100-100-40-96C30-92 70-44 96-12V30C60 84 20 112-44 112"
        "C-110 112-162 72-168 12Z"
    )
    canvas.draw_shape(body, body_colour, 13, OUTLINE_WIDTH)
    with canvas.clip_to_path(body):
        canvas.fill_path(create_ellipse(-60, 116, 112, 52), "#ffe0a0", 0.8)
        for x, rows in ((-22, (-70, -40, -10)), (8, (-56, -26, 4, 34)), (38, (-40, -10, 20))):
            canvas.stroke_path("".join(f"M{x} {y}q20 14 0 28" for y in rows), "#ffd080", 5)
    canvas.stroke_path("M-62-44Q-36 4-60 52", darken_colour(body_colour, 0.35), 5)
    canvas.draw_shape("M-40 36Q0 26 22 58Q0 92-28 76Q-44 60-40 36Z", fin_colour, 5, 4)
    draw_wide_eye(canvas, -108, -16, 29, "#2890c8", -4)
    canvas.draw_shape(
        "M-164 16Q-190 10-184 28L-174 33Q-188 48-160 50Q-148 34-164 16Z", "#ff6048", 2, 4
    )
    canvas.stroke_path("M-170 34Q-146 48-128 36", OUTLINE_COLOUR, 5)
    canvas.fill_path(create_ellipse(-96, 40, 16, 10), "#ff4860", 0.5)
    for x, y, radius in ((-172, -72, 11), (-150, -116, 16), (-112, -160, 21)):
        canvas.draw_shape(create_ellipse(x, y, radius), "#a0e0ff", 3, 3)
        canvas.fill_path(create_ellipse(x - radius / 3, y - radius / 3, radius / 4), WHITE)
