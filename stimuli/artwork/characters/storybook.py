"""The storybook targets, each drawn within 200 units of the origin."""

from artwork.canvas import (
    OUTLINE_COLOUR,
    WHITE,
    Canvas,
    create_ellipse,
    create_rectangle,
    create_star,
    darken_colour,
    get_ellipse_point,
    lighten_colour,
)
from artwork.characters.faces import OUTLINE_WIDTH, draw_face, draw_grin, draw_wide_eye


def draw_skull(canvas: Canvas) -> None:
    bone_colour = "#f8f0d8"
    canvas.draw_shape(
        "M-98 60L-92 130Q-80 180 0 180Q80 180 92 130L98 60Z", bone_colour, 12, OUTLINE_WIDTH
    )
    canvas.fill_path("M-76 70H76V122Q0 152-76 122Z", OUTLINE_COLOUR)
    for x in range(-60, 60, 24):
        canvas.draw_shape(create_rectangle(x + 1, 124 - abs(x + 12) / 6, 22, 27, 7), WHITE, 3, 3)
    canvas.draw_shape(
        "M0-178C98-178 152-116 152-40C152-5 142 16 130 30C146 62 112 82 80 80L74 98Q0 110-74 98"
        "L-80 80C-112 82-146 62-130 30C-142 16-152-5-152-40C-152-116-98-178 0-178Z",
        bone_colour,
        14,
        OUTLINE_WIDTH,
    )
    for x in range(-66, 66, 22):
        canvas.draw_shape(create_rectangle(x + 1, 90 - abs(x + 11) / 7, 20, 30, 7), WHITE, 3, 3)
    for _ in canvas.iterate_mirrored():
        canvas.fill_path(
            "M20-22C18-70 70-82 100-58C128-34 116 22 74 26C42 29 22 8 20-22Z", OUTLINE_COLOUR
        )
        canvas.draw_glow(create_ellipse(64, -20, 40), "#ff9c30", 0.6)
        canvas.fill_path(create_ellipse(62, -20, 13), "#ffd460")
        canvas.fill_path("M-1 16C10 22 26 48 19 61Q10 70-1 58Z", OUTLINE_COLOUR)
        canvas.stroke_path(
            "M42-90Q76-106 106-82M98 50Q112 50 120 40", darken_colour(bone_colour, 0.35), 5
        )
    canvas.stroke_path(
        "M44-172L32-146 52-132 40-110M52-132L74-134", darken_colour(bone_colour, 0.7), 5
    )
    canvas.stroke_path("M-116-100Q-96-144-50-154", WHITE, 11)


def draw_fairy(canvas: Canvas) -> None:
    skin_colour, hair_colour, dress_colour = "#ffd4b0", "#ffc030", "#9458f0"
    for _ in canvas.iterate_mirrored():
        canvas.draw_shape("M12 30C70 20 150 56 138 112C120 156 40 116 12 30Z", "#b0f8e0", 7, 4)
        canvas.draw_shape("M12 24C40-70 130-150 174-122C206-70 140 36 12 24Z", "#98e8ff", 9, 4)
        canvas.stroke_path(
            "M30 14Q110-30 156-100M92-26Q126-26 146-44M34 44Q84 66 116 106", WHITE, 5, 0.9
        )
    for leg, x, y, rotation_deg in (
        ("M-14 100L-16 160", -16, 164, 10),
        ("M16 100L26 132 54 146", 56, 148, -50),
    ):
        canvas.draw_tube(leg, skin_colour, 17, 4)
        with canvas.apply_transform(x, y, rotation_deg=rotation_deg):
            canvas.draw_shape("M-11-8H11Q14 14-6 22Q-14 8-11-8Z", dress_colour, 3, 4)
    canvas.draw_tube("M-24 26L-62 54-100 36", skin_colour, 16, 4)
    canvas.draw_tube("M24 26L60 44 44 68", skin_colour, 16, 4)
    canvas.draw_shape(
        "M-22 58Q-64 80-72 116L-42 108-28 130 0 114 28 130 42 108 72 116Q64 80 22 58Z",
        "#d0a0ff",
        5,
        4,
    )
    canvas.draw_shape(
        "M-26 10H26L22 58Q48 76 52 102L20 92 0 112-20 92-52 102Q-48 76-22 58Z", dress_colour, 6, 4
    )
    canvas.draw_tube("M-21 58H21", hair_colour, 6, 2)
    canvas.draw_tube("M-94 52L-134-32", "#b87838", 6, 3)
    canvas.draw_shape(create_ellipse(-102, 35, 11), skin_colour, 2, 4)
    canvas.draw_shape(create_star(-138, -46, 38, 5, 0.5), "#ffe040", 5, 4)
    canvas.draw_shape(create_ellipse(0, -152, 34, 30), hair_colour, 7, OUTLINE_WIDTH)
    canvas.draw_shape(
        "M-76-50C-92-160 92-160 76-50Q80-10 56 4H-56Q-80-10-76-50Z", hair_colour, 8, OUTLINE_WIDTH
    )
    for _ in canvas.iterate_mirrored():
        canvas.draw_shape("M56-58L98-78Q92-36 58-28Z", skin_colour, 3, 4)
    canvas.draw_shape(create_ellipse(0, -48, 64, 60), skin_colour, 5, 4)
    canvas.draw_shape("M-68-56C-82-150 82-150 68-56Q40-66 22-96Q-16-62-68-56Z", hair_colour, 5, 3)
    draw_face(canvas, -44, 29, "#30a8d8")
    for petal_index in range(5):
        canvas.draw_shape(
            create_ellipse(*get_ellipse_point(-42, -116, 13, 13, petal_index / 5), 9),
            "#ff80b8",
            2,
            2,
        )
    canvas.fill_path(create_ellipse(-42, -116, 7), WHITE)
    for x, y, radius in ((-166, 36, 16), (-104, 160, 13), (108, 166, 15), (86, -164, 14)):
        canvas.draw_shape(create_star(x, y, radius, 4, 0.38), "#ffe860", 0, 2)


def draw_cherry_blossom(canvas: Canvas) -> None:
    petal = "M0-20C-70-50-100-132-32-182L0-156 32-182C100-132 70-50 0-20Z"
    with canvas.apply_transform(0, 8):
        for rotation_deg in (108, -108):
            with canvas.apply_transform(0, 0, rotation_deg=rotation_deg):
                canvas.draw_shape("M0-80C-46-120-30-160 0-190C30-160 46-120 0-80Z", "#68c050", 6, 4)
                canvas.stroke_path("M0-100V-168", "#388038", 4)
        for rotation_deg in range(0, 360, 72):
            with canvas.apply_transform(0, 0, rotation_deg=rotation_deg):
                canvas.stroke_path(petal, "#982858", 2 * OUTLINE_WIDTH)
                canvas.fill_path(petal, canvas.create_gradient("#ffe0ec", "#ffacd0", "#f0589c"))
                canvas.stroke_path("M-46-122Q-44-146-30-162", WHITE, 7, 0.8)
                for x, y in ((-28, -102), (0, -120), (28, -102)):
                    canvas.stroke_path(f"M0-30L{x} {y}", "#d03878", 4)
                    canvas.draw_shape(create_ellipse(x, y, 7), "#ffd840", 2, 2)
        canvas.stroke_path(create_ellipse(0, 0, 74), "#b83068", 8)
        canvas.draw_shape(create_ellipse(0, 0, 74), "#fff0e4", 6, 0)
        draw_face(canvas, -10, 33, "#b83068")


def draw_yeti(canvas: Canvas) -> None:
    fur_colour, skin_colour = "#f0f8ff", "#70b8e8"
    for _ in canvas.iterate_mirrored():
        canvas.draw_shape(
            "M80 40L112 36 108 26 142 16 136 6 166-16 158-22 180-58 174-60 180-92 126-98 116-72"
            " 110-80 96-52 60-50Z",
            fur_colour,
            9,
            OUTLINE_WIDTH,
        )
        for x, y in ((124, -118), (140, -136), (160, -138), (176, -124)):
            canvas.draw_shape(create_ellipse(x, y, 10, 14), skin_colour, 3, 4)
        canvas.draw_shape(create_ellipse(152, -106, 29, 26), skin_colour, 5, 4)
        canvas.fill_path(create_ellipse(152, -104, 14, 11), lighten_colour(skin_colour, 0.45))
    canvas.draw_shape(
        "M0-166L16-184 22-162 46-170 44-154Q78-142 90-104L102-96 94-86 110-52 98-54 114-10 102-14"
        " 122 40 108 34 120 86 106 80 104 128 94 120 90 160H24L16 134 0 142-16 134-24 160H-90"
        "L-94 120-104 128-106 80-120 86-108 34-122 40-102-14-114-10-98-54-110-52-94-86-102-96"
        "-90-104Q-78-142-40-154L-44-170-18-164-14-182Z",
        fur_colour,
        14,
        OUTLINE_WIDTH,
    )
    canvas.draw_shape(
        "M0-110C40-132 76-112 72-70C88-20 56 14 0 14C-56 14-88-20-72-70C-76-112-40-132 0-110Z",
        skin_colour,
        7,
        4,
    )
    draw_grin(canvas, 0, -42, 40)
    for x_sign in canvas.iterate_mirrored():
        canvas.draw_shape("M14-37L23-16 32-39Z", WHITE, 0, 2)
        canvas.draw_shape(
            "M26 178Q20 146 64 146Q112 146 118 178Q72 188 26 178Z", skin_colour, 6, OUTLINE_WIDTH
        )
        canvas.stroke_path("M62 168v12M82 167v13M100 168v10", darken_colour(skin_colour, 0.6), 4)
        canvas.stroke_path("M24 48l10 16 10-14M48 88l9 15 10-15M0 100l10-14", "#9cb8dc", 5)
        with canvas.apply_transform(31, -80, x_sign=x_sign):
            draw_wide_eye(canvas, 0, 0, 17, "#2870c0", -2 * x_sign)
    fringe = "M-46-121L-34-109-22-122-10-106 0-120 10-106 22-122 34-109 46-121"
    canvas.fill_path(f"{fringe}L0-150Z", lighten_colour(fur_colour, 0.2))
    canvas.stroke_path(fringe, darken_colour(skin_colour, 0.74), 4)
    canvas.fill_path("M-13-58Q0-68 13-58Q0-42-13-58Z", "#284878")


def draw_mushroom(canvas: Canvas) -> None:
    stem_colour = "#fff0d4"
    for _ in canvas.iterate_mirrored():
        canvas.draw_shape(create_ellipse(46, 168, 34, 16), "#b87848", 5, OUTLINE_WIDTH)
    canvas.draw_shape(create_ellipse(0, -6, 160, 38), "#e8c098", 0, OUTLINE_WIDTH)
    for x in range(-150, 151, 25):
        canvas.stroke_path(f"M{x / 3}-20L{x} {28 - x * x / 1000}", "#b08058", 3)
    canvas.draw_tube("M70 84Q104 96 124 64", stem_colour, 22, OUTLINE_WIDTH)
    canvas.draw_tube("M-70 84Q-104 88-114 118", stem_colour, 22, OUTLINE_WIDTH)
    canvas.draw_shape(
        "M-62-10C-66 40-92 80-86 122C-80 178 80 178 86 122C92 80 66 40 62-10Z",
        stem_colour,
        11,
        OUTLINE_WIDTH,
    )
    cap = (
        "M0-178C106-178 178-92 182-30C184 10 110-4 0-4C-110-4-184 10-182-30C-178-92-106-178 0-178Z"
    )
    canvas.draw_shape(cap, "#ec2c30", 16, OUTLINE_WIDTH)
    with canvas.clip_to_path(cap):
        for x, y, radius_x, radius_y in (
            (-6, -92, 38, 33),
            (-110, -62, 28, 30),
            (104, -56, 30, 28),
            (76, -146, 32, 24),
            (-72, -152, 28, 19),
            (44, -28, 14, 10),
            (-54, -32, 16, 11),
            (176, -60, 14, 22),
        ):
            canvas.draw_shape(create_ellipse(x, y, radius_x, radius_y), "#fffaf0", 4, 0)
    draw_face(canvas, 68, 37)
