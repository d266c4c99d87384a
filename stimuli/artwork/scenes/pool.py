"""The goldfish's swimming pool, seen from above."""

from artwork import props
from artwork.canvas import (
    OUTLINE_COLOUR,
    WHITE,
    Canvas,
    create_ellipse,
    create_polygon,
    create_rectangle,
    get_ellipse_point,
)


def draw_swimming_pool(canvas: Canvas) -> None:
    canvas.fill_path(props.FRAME_PATH, "#f8e4c4")
    for x in range(-50, props.WIDTH, 100):
        for y in range(0, props.HEIGHT, 100):
            if (x // 100 + y // 100) % 2:
                canvas.fill_path(create_rectangle(x, y, 100, 100), "#f0d0a8")
    basin = create_rectangle(300, 110, 1000, 680, 90)
    canvas.draw_shape(create_rectangle(266, 76, 1068, 748, 120), "#fffcf4", 6)
    canvas.draw_shape(basin, "#2090d0", 0, 2)
    with canvas.clip_to_path(basin):
        canvas.fill_path(
            create_rectangle(322, 138, 1000, 680, 90), canvas.create_gradient("#58dcf0", "#20a8e8")
        )
        for y in (280, 450, 620):
            canvas.stroke_path(
                f"M420 {y}H1180M420 {y - 28}v56M1180 {y - 28}v56", "#1870c0", 14, 0.4
            )
        for x, y, random_scale in canvas.sample_positions(70, 300, 110, 1300, 790):
            canvas.stroke_path(
                canvas.create_scalloped_path(x, y, 50 * random_scale, 28 * random_scale, 5),
                WHITE,
                3,
                0.17,
            )
    with canvas.apply_transform(1290, 450):
        canvas.fill_path(create_rectangle(-140, -22, 290, 76, 20), OUTLINE_COLOUR, 0.2)
        canvas.draw_shape(create_rectangle(70, -56, 70, 112, 8), "#a8b4c4")
        canvas.draw_shape(create_rectangle(-150, -36, 310, 72, 20), "#fff8e0")
        canvas.stroke_path("M-120-16H130M-120 0H130M-120 16H130", "#58b8d8", 4)
    for x in (500, 1060):
        canvas.draw_tube("".join(f"M{x} {y}h60" for y in (136, 160, 184)), "#e0e8f0", 7, 2)
        canvas.draw_tube(f"M{x} 60V196M{x + 60} 60V196", "#f0f4f8", 10, 2.5)
    _draw_segmented_disc(canvas, 410, 670, 76, ["#f04040", WHITE] * 4)
    canvas.draw_shape(create_ellipse(410, 670, 36), "#30b0e8", 0)
    _draw_segmented_disc(
        canvas, 1190, 250, 48, ["#f04040", WHITE, "#ffd030", WHITE, "#3070e0", WHITE]
    )
    canvas.draw_shape(create_ellipse(1190, 250, 9), WHITE, 2, 1.5)
    with canvas.apply_transform(1130, 680, rotation_deg=-24):
        canvas.fill_path(create_rectangle(-88, -34, 200, 100, 24), OUTLINE_COLOUR, 0.15)
        for x in range(-100, 90, 32):
            canvas.draw_shape(
                create_rectangle(x, -50, 32, 100, 15), "#ff88b8" if x > -100 else WHITE, 6, 2
            )
    for x, y, rotation_deg, colour in (
        (130, 400, -84, "#30b8a8"),
        (130, 560, -94, "#ff9838"),
        (1470, 620, 96, "#9868e8"),
    ):
        _draw_lounger(canvas, x, y, rotation_deg, colour)
    for x, y, colour in ((130, 170, "#f04858"), (1470, 200, "#ffc020")):
        _draw_segmented_disc(canvas, x, y, 124, [colour, WHITE] * 5)
        canvas.draw_shape(create_ellipse(x, y, 10), "#c09060", 3, 2)
    for x, y in ((90, 810), (1520, 830)):
        for rotation_deg in (0, 180, 90):
            with canvas.apply_transform(x, y, rotation_deg=rotation_deg):
                props.draw_fern(canvas, 0, 0, 1.05 if rotation_deg != 90 else 0.7, "#40b058")
        props.draw_flower(canvas, x, y, 14, "#ff6890")


def _draw_segmented_disc(
    canvas: Canvas, x: float, y: float, radius: float, colours: list[str]
) -> None:
    """Draw a disc with one sector per entry of `colours`: a parasol, a ball or a lifebuoy."""
    disc = create_ellipse(x, y, radius)
    canvas.fill_path(create_ellipse(x + radius / 7, y + radius / 5, radius), OUTLINE_COLOUR, 0.18)
    with canvas.clip_to_path(disc):
        for i, colour in enumerate(colours):
            rim = [
                get_ellipse_point(x, y, 2 * radius, 2 * radius, j / len(colours))
                for j in (i, i + 1)
            ]
            canvas.fill_path(create_polygon([(x, y), *rim]), colour)
        canvas.stroke_path(
            create_ellipse(x - radius / 8, y - radius / 8, 1.2 * radius),
            OUTLINE_COLOUR,
            radius / 2.5,
            0.15,
        )
    canvas.stroke_path(disc, "#604058", 3)


def _draw_lounger(canvas: Canvas, x: float, y: float, rotation_deg: float, colour: str) -> None:
    with canvas.apply_transform(x, y, rotation_deg=rotation_deg):
        canvas.draw_shape(create_rectangle(-52, -110, 104, 220, 12), "#c89860", 5)
        canvas.draw_shape(create_rectangle(-43, -102, 86, 204, 10), colour, 5, 2)
        canvas.stroke_path("M-22-98V98M0-98V98M22-98V98", WHITE, 8, 0.8)
        canvas.stroke_path("M-43-30H43", OUTLINE_COLOUR, 2.5, 0.5)
        canvas.draw_shape(create_rectangle(-32, -94, 64, 36, 14), WHITE, 5, 2)
