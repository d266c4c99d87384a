"""Eyes, mouths and the outline width that all targets share."""

from artwork.canvas import OUTLINE_COLOUR, WHITE, Canvas, create_ellipse

OUTLINE_WIDTH = 5


def draw_eye(
    canvas: Canvas, x: float, y: float, radius: float, iris_colour: str = "#6a3c28"
) -> None:
    canvas.fill_path(create_ellipse(x, y, radius, 1.22 * radius), OUTLINE_COLOUR)
    canvas.fill_path(create_ellipse(x, y + 0.5 * radius, 0.66 * radius, 0.52 * radius), iris_colour)
    canvas.fill_path(
        create_ellipse(x, y + 0.08 * radius, 0.58 * radius, 0.62 * radius), OUTLINE_COLOUR
    )
    canvas.fill_path(create_ellipse(x - 0.3 * radius, y - 0.45 * radius, 0.38 * radius), WHITE)
    canvas.fill_path(create_ellipse(x + 0.38 * radius, y + 0.42 * radius, 0.17 * radius), WHITE)


def draw_wide_eye(
    canvas: Canvas, x: float, y: float, radius: float, iris_colour: str, iris_offset_x: float = 0
) -> None:
    canvas.draw_shape(create_ellipse(x, y, radius, 1.15 * radius), WHITE, 3, 3.5)
    draw_eye(canvas, x + iris_offset_x, y + 0.1 * radius, 0.66 * radius, iris_colour)


def draw_grin(canvas: Canvas, x: float, y: float, half_width: float) -> None:
    mouth = (
        f"M{x - half_width} {y}q{half_width} {0.25 * half_width} {2 * half_width} 0"
        f"c0 {1.5 * half_width} {-2 * half_width} {1.5 * half_width} {-2 * half_width} 0Z"
    )
    canvas.fill_path(mouth, "#781c38")
    with canvas.clip_to_path(mouth):
        canvas.fill_path(
            create_ellipse(x, y + 1.1 * half_width, 0.7 * half_width, 0.5 * half_width), "#ff7c8c"
        )
    canvas.stroke_path(mouth, OUTLINE_COLOUR, 4)


def draw_face(canvas: Canvas, y: float, eye_offset_x: float, iris_colour: str = "#6a3c28") -> None:
    for x in (-eye_offset_x, eye_offset_x):
        canvas.fill_path(
            create_ellipse(
                1.42 * x, y + 0.74 * eye_offset_x, 0.38 * eye_offset_x, 0.25 * eye_offset_x
            ),
            "#ff6c88",
            0.55,
        )
        draw_eye(canvas, x, y, 0.4 * eye_offset_x, iris_colour)
    draw_grin(canvas, 0, y + 0.68 * eye_offset_x, 0.46 * eye_offset_x)
