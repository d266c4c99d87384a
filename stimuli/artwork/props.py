"""Elements shared by several scenes. (x, y) is an element's base; scenes are 1600 by 900 units."""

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
    mix_colours,
)

WIDTH, HEIGHT = 1600, 900
GRID_SPACING = 100
FRAME_PATH = create_rectangle(0, 0, WIDTH, HEIGHT)


def draw_gridlines(canvas: Canvas) -> None:
    """Draw adjacent dark and light gridlines, so that the grid is visible on any background."""
    path = "".join(f"M{x} 0V{HEIGHT}" for x in range(GRID_SPACING // 2, WIDTH, GRID_SPACING))
    path += "".join(f"M0 {y}H{WIDTH}" for y in range(GRID_SPACING, HEIGHT, GRID_SPACING))
    canvas.stroke_path(path, OUTLINE_COLOUR, 1.8, 0.2)
    with canvas.apply_transform(1.8, 1.8):
        canvas.stroke_path(path, WHITE, 1.8, 0.22)


def draw_sky(canvas: Canvas, horizon_y: float, *colours: str) -> None:
    canvas.fill_path(FRAME_PATH, colours[-1])
    canvas.fill_path(create_rectangle(0, 0, WIDTH, horizon_y), canvas.create_gradient(*colours))


def draw_sun(canvas: Canvas, x: float, y: float, radius: float, colour: str) -> None:
    canvas.draw_glow(create_ellipse(x, y, 4 * radius), colour, 0.8)
    canvas.fill_path(create_ellipse(x, y, radius), lighten_colour(colour, 0.6))


def draw_cloud(canvas: Canvas, x: float, y: float, scale: float, colour: str = WHITE) -> None:
    path = "M-110 0a26 26 0 0 1 26-34a36 36 0 0 1 56-20a46 46 0 0 1 86 12a30 30 0 0 1 50 42Z"
    with canvas.apply_transform(x, y, scale):
        canvas.fill_path(
            path, canvas.create_gradient(colour, colour, darken_colour(colour, 0.08)), 0.92
        )


def draw_land(
    canvas: Canvas, skyline: str, top_colour: str, bottom_colour: str, outline_width: float = 0
) -> str:
    """Fill the area below `skyline`, a left-to-right path, and return the closed path."""
    path = f"{skyline}V{HEIGHT + 20}H-20Z"
    if outline_width:
        canvas.stroke_path(path, darken_colour(top_colour, 0.5), 2 * outline_width)
    canvas.fill_path(path, canvas.create_gradient(top_colour, bottom_colour))
    return path


def draw_ground_patches(
    canvas: Canvas, top: float, colour: str, patch_count: int = 40, opacity: float = 0.3
) -> None:
    for x, y, random_scale in canvas.sample_positions(patch_count, 0, top, WIDTH, HEIGHT):
        canvas.fill_path(
            create_ellipse(
                x, y, 60 * random_scale * random_scale * y / 700, 12 * random_scale * y / 700
            ),
            colour,
            opacity,
        )


def draw_grass(canvas: Canvas, top: float, colour: str, tuft_count: int = 90) -> None:
    for x, y, random_scale in canvas.sample_positions(tuft_count, 0, top, WIDTH, HEIGHT):
        with canvas.apply_transform(x, y, random_scale * y / 700):
            canvas.fill_path(
                "M-10 0Q-11-10-18-17Q-7-14-4-5Q-4-18 2-26Q6-14 4-5Q9-14 18-15Q11-8 10 0Z", colour
            )


def draw_flower(canvas: Canvas, x: float, y: float, radius: float, colour: str) -> None:
    petals = [
        create_ellipse(*get_ellipse_point(x, y, radius, radius, i / 5), 0.7 * radius)
        for i in range(5)
    ]
    canvas.fill_path("".join(petals), colour)
    canvas.fill_path(create_ellipse(x, y, 0.5 * radius), "#ffd040")


def draw_rock(canvas: Canvas, x: float, y: float, scale: float, colour: str) -> None:
    with canvas.apply_transform(x, y, scale):
        canvas.draw_shadow(8, 0, 66)
        canvas.draw_shape("M-52 0L-46-32-18-56 20-50 44-26 50 0Q0 10-52 0Z", colour, 9, 2.5)
        canvas.fill_path("M-44-31L-17-54 19-48 4-30Z", lighten_colour(colour, 0.35))
        canvas.stroke_path("M4-30L12-12 8 0", darken_colour(colour, 0.4), 2)
        canvas.draw_shape("M34 6L40-14 58-20 72-6 72 6Z", colour, 4, 2.5)


def draw_foliage(
    canvas: Canvas, x: float, y: float, radius: float, colour: str, outline_width: float = 2.5
) -> None:
    canvas.draw_shape(
        canvas.create_scalloped_path(x, y, radius, 0.66 * radius, 12),
        colour,
        0.2 * radius,
        outline_width,
    )
    canvas.fill_path(
        canvas.create_scalloped_path(
            x - 0.22 * radius, y - 0.24 * radius, 0.5 * radius, 0.26 * radius, 8
        ),
        lighten_colour(colour, 0.3),
    )
    for part_x, part_y, random_scale in canvas.sample_positions(
        6, x - 0.7 * radius, y - 0.1 * radius, x + 0.5 * radius, y + 0.35 * radius
    ):
        canvas.stroke_path(
            f"M{part_x} {part_y}q{7 * random_scale} {9 * random_scale} {15 * random_scale} 0",
            darken_colour(colour, 0.25),
            2.5,
        )


def draw_bush(canvas: Canvas, x: float, y: float, scale: float, colour: str) -> None:
    with canvas.apply_transform(x, y, scale):
        canvas.draw_shadow(6, 4, 105)
        draw_foliage(canvas, 0, -56, 52, darken_colour(colour, 0.1))
        draw_foliage(canvas, -44, -26, 44, colour)
        draw_foliage(canvas, 40, -24, 46, colour)


def draw_tree(
    canvas: Canvas,
    x: float,
    y: float,
    scale: float,
    leaf_colour: str,
    bark_colour: str,
    x_sign: int = 1,
) -> None:
    with canvas.apply_transform(x, y, scale, x_sign=x_sign):
        canvas.draw_shadow(10, 0, 130)
        draw_foliage(canvas, 0, -270, 140, darken_colour(leaf_colour, 0.18))
        canvas.draw_shape(
            "M-50 4Q-18-20-22-80C-24-130-60-160-110-200L-98-214Q-50-186-16-160L-8-260H14L18-150"
            "Q60-180 96-222L110-210C70-160 30-130 26-80Q22-20 54 4L16-2 0 10-16-2Z",
            bark_colour,
            9,
        )
        canvas.stroke_path(
            "M-6-20Q2-70-10-120M12-40Q8-80 16-116", darken_colour(bark_colour, 0.4), 2.5
        )
        for part_x, part_y, radius in (
            (-70, -316, 76),
            (62, -326, 80),
            (-128, -236, 72),
            (130, -246, 74),
            (0, -262, 76),
        ):
            draw_foliage(canvas, part_x, part_y, radius, leaf_colour)


def draw_fern(canvas: Canvas, x: float, y: float, scale: float, colour: str) -> None:
    for rotation_deg in (-68, 68, -42, 42, -16, 14):
        with canvas.apply_transform(x, y, scale, rotation_deg):
            canvas.draw_shape("M0 0C-26-40-20-84 0-116C20-84 26-40 0 0Z", colour, 6, 2)
            canvas.stroke_path(
                "M0-6V-96M0-36l-10-14M0-36l10-14M0-62l-9-13M0-62l9-13",
                darken_colour(colour, 0.35),
                1.8,
            )


def draw_pine(
    canvas: Canvas, x: float, y: float, scale: float, colour: str, cap_colour: str
) -> None:
    with canvas.apply_transform(x, y, scale):
        canvas.draw_shadow(6, 0, 70)
        canvas.draw_shape(create_rectangle(-10, -40, 20, 40), "#70482c", 5, 2.5)
        for height, size in ((-26, 1), (-78, 0.8), (-124, 0.58)):
            with canvas.apply_transform(0, height, size):
                canvas.draw_shape(
                    "M0-116Q30-46 76-6Q50 8 30-2Q0 14-30-2Q-50 8-76-6Q-30-46 0-116Z",
                    colour,
                    10,
                    2.5 / size,
                )
                canvas.fill_path(
                    "M0-116Q22-62 52-30Q34-20 22-34Q4-14-14-34Q-34-18-54-28Q-22-62 0-116Z",
                    cap_colour,
                )


def draw_mountain(canvas: Canvas, x: float, y: float, scale: float, colour: str) -> None:
    outline = "M-300 0L-170-130-130-140-30-270 0-290 40-250 110-150 150-140 300 0Z"
    with canvas.apply_transform(x, y, scale):
        canvas.fill_path(outline, canvas.create_gradient(colour, lighten_colour(colour, 0.45)))
        with canvas.clip_to_path(outline):
            canvas.fill_path(
                "M-160-150L-84-166-70-130-34-176-4-126 30-176 66-138 80-170 160-160V-300H-160Z",
                WHITE,
            )
            canvas.fill_path(
                "M0-290L-14-210 30-150 6-90 70 0H300V-300Z", darken_colour(colour, 0.3), 0.28
            )


def draw_masonry(
    canvas: Canvas, path: str, colour: str, row_height: int = 26, half_extent: int = 400
) -> None:
    """Draw `path` as a block wall. It must lie within `half_extent` of the origin."""
    canvas.draw_shape(path, colour, 8)
    rows = list(enumerate(range(-half_extent, half_extent, row_height)))
    with canvas.clip_to_path(path):
        joints = ""
        for row, y in rows:
            joints += f"M{-half_extent} {y}H{half_extent}"
            for x in range(-half_extent + row % 2 * row_height, half_extent, 2 * row_height):
                joints += f"M{x} {y}v{row_height}"
                if canvas.rng.random() < 0.25:
                    canvas.fill_path(
                        create_rectangle(x, y, 2 * row_height, row_height),
                        canvas.rng.choice([WHITE, OUTLINE_COLOUR]),
                        0.08,
                    )
        canvas.stroke_path(joints, darken_colour(colour, 0.5), 1.8, 0.5)


def draw_stairs(canvas: Canvas, y: float, width: float, step_count: int, colour: str) -> None:
    for step in range(step_count):
        half_width = width / 2 + 9 * step
        canvas.draw_shape(
            create_rectangle(-half_width, y + 14 * step, 2 * half_width, 14), colour, 5, 1.5
        )


def draw_water(
    canvas: Canvas,
    path: str,
    far_colour: str,
    near_colour: str,
    bank_colour: str,
    ripple_count: int = 130,
) -> None:
    canvas.stroke_path(path, darken_colour(bank_colour, 0.3), 26)
    canvas.stroke_path(path, bank_colour, 21)
    canvas.fill_path(path, canvas.create_gradient(far_colour, near_colour))
    with canvas.clip_to_path(path):
        canvas.stroke_path(path, mix_colours(far_colour, WHITE, 0.5), 34, 0.35)
        canvas.stroke_path(path, WHITE, 8, 0.7)
        for x, y, random_scale in canvas.sample_positions(ripple_count, 0, 300, WIDTH, HEIGHT):
            canvas.stroke_path(
                f"M{x} {y}q{12 * random_scale} 6 {24 * random_scale} 0t{24 * random_scale} 0",
                WHITE,
                2.5,
                0.55,
            )


def draw_arched_bridge(
    canvas: Canvas, x: float, y: float, scale: float, rail_colour: str, deck_colour: str
) -> None:
    def draw_railing(y_offset: float) -> None:
        with canvas.apply_transform(0, y_offset):
            canvas.draw_tube("M-180-46Q0-166 180-46", rail_colour, 9, 2.5)
            canvas.draw_tube("M-180-22Q0-142 180-22", rail_colour, 5, 2)
            for part_x in range(-180, 181, 60):
                post_base_y = -60 * (1 - (part_x / 180) ** 2)
                canvas.draw_tube(f"M{part_x} {post_base_y}v-56", rail_colour, 10, 2.5)
                canvas.draw_shape(create_ellipse(part_x, post_base_y - 62, 8), "#ffd060", 2, 2)

    with canvas.apply_transform(x, y, scale):
        canvas.draw_shadow(0, 34, 170)
        draw_railing(-34)
        canvas.draw_shape("M-190-32Q0-156 190-32L200 6Q0-120-200 6Z", deck_colour, 0)
        for part_x in range(-170, 171, 20):
            canvas.stroke_path(
                f"M{part_x} {-34 - 60 * (1 - (part_x / 190) ** 2)}l{part_x / 20} 36",
                darken_colour(deck_colour, 0.35),
                2,
            )
        canvas.draw_shape("M-200 4Q0-120 200 4V28H164Q0-84-164 28H-200Z", rail_colour, 7)
        draw_railing(0)


def draw_sparkles(canvas: Canvas, sparkle_count: int, colour: str) -> None:
    for x, y, random_scale in canvas.sample_positions(sparkle_count, 0, 80, WIDTH, HEIGHT - 40):
        canvas.draw_glow(create_ellipse(x, y, 22 * random_scale), colour, 0.7)
        canvas.fill_path(create_star(x, y, 8 * random_scale), lighten_colour(colour, 0.7))


def draw_flame(canvas: Canvas, x: float, y: float, scale: float) -> None:
    path = "M0 0C-44 0-42-44-24-66L-16-48Q-18-86 6-112Q6-80 22-62L28-76C46-44 44 0 0 0Z"
    canvas.draw_glow(create_ellipse(x, y - 40 * scale, 150 * scale), "#ffc040", 0.7)
    for size, colour in ((1, "#f85420"), (0.7, "#ffa828"), (0.4, "#fff090")):
        with canvas.apply_transform(x, y, scale * size):
            canvas.fill_path(path, colour)
