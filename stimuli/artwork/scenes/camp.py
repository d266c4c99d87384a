"""The dragon's medieval encampment."""

from artwork import props
from artwork.canvas import Canvas, create_ellipse, create_rectangle, darken_colour

WOOD_COLOUR = "#a06c3c"
CLOTH_COLOUR = "#fff0d0"


def draw_encampment(canvas: Canvas) -> None:
    props.draw_sky(canvas, 380, "#68a8d0", "#d0e4d8", "#fff0b8")
    for x, y, scale in ((200, 110, 1.1), (520, 190, 0.6), (1180, 110, 0.9), (1480, 190, 0.7)):
        props.draw_cloud(canvas, x, y, scale)
    props.draw_land(canvas, "M-20 290Q200 210 480 300T1100 290T1620 250", "#98b898", "#88a870")
    _draw_castle(canvas)
    props.draw_land(
        canvas,
        "M-20 360Q400 380 620 300Q800 256 980 300Q1200 380 1620 340",
        "#98b458",
        "#688838",
        1.5,
    )
    for x, y, random_scale in canvas.sample_positions(26, 0, 380, 1600, 410):
        if abs(x - 800) > 260:
            props.draw_pine(canvas, x, y, 0.55 * random_scale, "#3c7040", "#589050")
    for x in range(0, 1620, 27):
        if abs(x - 797) > 90:
            canvas.draw_shape(
                f"M{x - 13} 470V{380 + canvas.rng.uniform(-6, 6)}l13-24 13 24V470Z",
                WOOD_COLOUR,
                6,
                2,
            )
    canvas.draw_tube("M-10 420H690M910 420H1610", darken_colour(WOOD_COLOUR), 8, 2)
    props.draw_land(canvas, "M-20 466H1620", "#a4b450", "#68862c", 1.5)
    yard = (
        "M786 290Q740 380 740 470C720 540 420 540 300 660C200 780 520 800 560 920H1080"
        "C1100 820 1420 780 1320 670C1220 550 890 550 862 470Q800 380 812 290Z"
    )
    canvas.stroke_path(yard, "#b0a858", 14, 0.6)
    canvas.fill_path(yard, canvas.create_gradient("#e0c488", "#bc8c54"))
    props.draw_ground_patches(canvas, 500, "#806030", 50, 0.14)
    props.draw_grass(canvas, 500, "#587828", 70)
    for x in (700, 900):
        canvas.draw_tube(f"M{x} 476V320", WOOD_COLOUR, 20)
        _draw_pennant(canvas, x, 320, "#d83030")
    _draw_tent(canvas, 500, 550, 0.58, "#f0b020")
    _draw_tent(canvas, 1110, 550, 0.58, "#389858")
    _draw_tent(canvas, 200, 690, 1.2, "#d83030")
    _draw_tent(canvas, 1400, 690, 1.2, "#2860c8")
    _draw_campfire(canvas)
    for x, y in ((70, 850), (160, 876)):
        _draw_barrel(canvas, x, y)
    _draw_weapon_rack(canvas, 1440, 870)
    with canvas.apply_transform(350, 790):
        canvas.draw_shadow(0, 74, 66)
        canvas.draw_tube("M-40 72L0-50 40 72", WOOD_COLOUR, 9)
        for radius, colour in (
            (52, "#e8c868"),
            (39, CLOTH_COLOUR),
            (27, "#2860c8"),
            (14, "#d83030"),
        ):
            canvas.draw_shape(create_ellipse(0, 0, radius), colour, 3, 1.5)
        canvas.stroke_path("M2-2L60-30m-10 5l6-14m-6 14l16 4", "#503020", 4)


def _draw_castle(canvas: Canvas) -> None:
    stone_colour = "#c0bcc0"
    with canvas.apply_transform(800, 296, 0.62):
        props.draw_masonry(
            canvas, "M-220 30V-150" + "h22v18h22v-18" * 10 + "V30Z", stone_colour, 22
        )
        for x, top, half_width in ((0, -250, 62), (-220, -200, 42), (220, -200, 42)):
            props.draw_masonry(
                canvas,
                create_rectangle(x - half_width, top, 2 * half_width, 30 - top),
                stone_colour,
                22,
            )
            _draw_pennant(canvas, x, top - 90, "#f0b020")
            canvas.draw_shape(
                f"M{x - half_width - 14} {top}L{x} {top - 100}L{x + half_width + 14} {top}Z",
                "#b84040",
                10,
            )
            canvas.fill_path(create_rectangle(x - 9, top + 34, 18, 40, 9), "#403048")
        canvas.draw_shape("M-36 30V-60a36 36 0 0 1 72 0V30Z", "#684028", 0)


def _draw_pennant(canvas: Canvas, x: float, y: float, colour: str) -> None:
    with canvas.apply_transform(x, y):
        canvas.draw_shape("M0-58Q24-68 44-54T84-52L62-40 80-26Q56-20 40-30T0-28Z", colour, 4, 2)
        canvas.draw_tube("M0 0V-62", WOOD_COLOUR, 4, 2)


def _draw_tent(canvas: Canvas, x: float, y: float, scale: float, colour: str) -> None:
    wall = "M-124-150H124L142 0Q0 30-142 0Z"
    roof = "M0-300Q50-200 144-152Q0-126-144-152Q-50-200 0-300Z"
    with canvas.apply_transform(x, y, scale):
        canvas.draw_shadow(14, 8, 185)
        _draw_pennant(canvas, 0, -296, colour)
        for part, apex_y in ((wall, -1100), (roof, -306)):
            canvas.draw_shape(part, CLOTH_COLOUR, 0)
            with canvas.clip_to_path(part):
                stripe_scale = 1 if part == wall else 2.1
                for part_x in range(-140, 141, 64):
                    canvas.fill_path(
                        f"M0 {apex_y}L{part_x * stripe_scale} 20h{32 * stripe_scale}Z", colour
                    )
                canvas.fill_path("M0-310Q70-150 80 30H160V-310Z", "#2c1648", 0.18)
        canvas.draw_shape("M0-130Q-10-50-50 14H50Q10-50 0-130Z", "#402434", 0, 2)
        for _ in canvas.iterate_mirrored():
            canvas.draw_shape("M0-130Q10-50 50 14L64-40Q24-70 0-130Z", CLOTH_COLOUR, 4, 2)
            canvas.stroke_path("M140-150L186 14", "#684828", 2.5)
            canvas.draw_tube("M184 20l5-18", WOOD_COLOUR, 5, 1.5)
        for part_x in range(-144, 144, 32):
            canvas.draw_shape(
                f"M{part_x} {-140 - (part_x + 16) ** 2 / 1500}v10a16 16 0 0 0 32 0v-10Z",
                "#ffc838",
                3,
                2,
            )


def _draw_campfire(canvas: Canvas) -> None:
    with canvas.apply_transform(800, 770):
        canvas.fill_path(create_ellipse(0, 0, 84, 26), "#584038")
        canvas.draw_tube("M-52 8L46-16M52 8L-46-16", "#784828", 17)
        props.draw_flame(canvas, 0, 0, 1)
        for x in range(-84, 85, 28):
            canvas.draw_shape(create_ellipse(x, 26 - x * x / 330, 16, 12), "#a098a0", 4, 2)
        canvas.draw_tube("M-116 6V-170M116 6V-170M-134-156H134", WOOD_COLOUR, 9)
        canvas.stroke_path("M-34-104Q0-206 34-104", "#383040", 4)
        canvas.draw_shape("M-38-108C-60-46 60-46 38-108Z", "#585868", 7, 2.5)
        canvas.draw_tube("M-40-108H40", "#707080", 7, 2)
        for _ in canvas.iterate_mirrored():
            canvas.draw_shadow(240, 44, 80)
            canvas.draw_tube("M190 36L290 10", WOOD_COLOUR, 36)
            canvas.draw_shape(create_ellipse(186, 37, 15, 18), "#ecc890", 0, 2)
            canvas.stroke_path(create_ellipse(186, 37, 6, 8), WOOD_COLOUR, 2)


def _draw_barrel(canvas: Canvas, x: float, y: float) -> None:
    with canvas.apply_transform(x, y):
        canvas.draw_shadow(8, 2, 56)
        canvas.draw_shape("M-34-96Q-52-48-34 0Q0 12 34 0Q52-48 34-96Z", WOOD_COLOUR, 10)
        canvas.stroke_path(
            "M-14-90Q-22-48-14 4M14-90Q22-48 14 4", darken_colour(WOOD_COLOUR, 0.45), 2
        )
        canvas.stroke_path("M-41-70Q0-58 41-70M-41-24Q0-12 41-24", "#585868", 7)
        canvas.draw_shape(create_ellipse(0, -96, 34, 10), "#d0a068", 0, 2.5)


def _draw_weapon_rack(canvas: Canvas, x: float, y: float) -> None:
    with canvas.apply_transform(x, y):
        canvas.draw_shadow(0, 2, 130)
        for part_x in (-60, 0, 60):
            canvas.draw_tube(f"M{part_x} 0V-130", WOOD_COLOUR, 6, 2)
            canvas.draw_shape(f"M{part_x}-168l11 30-11 12-11-12Z", "#d8e0e8", 4, 2)
        canvas.draw_tube("M-104 0V-104M104 0V-104M-114-88H114", WOOD_COLOUR, 11)
        for part_x, colour in ((-48, "#d83030"), (48, "#2860c8")):
            with canvas.apply_transform(part_x, -36):
                canvas.draw_shape("M-36-38Q0-50 36-38Q40 20 0 44Q-40 20-36-38Z", colour, 6)
                canvas.stroke_path("M-26 6L0-20 26 6", "#ffc838", 11)
