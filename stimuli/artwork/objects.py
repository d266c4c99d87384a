"""Signed distance functions (SDFs) of the novel objects.

Each function returns the distances to the body and to the trim (the parts in the second colour).
The body is smooth at the origin, where the marker is drawn. Avoid shapes with four equal arms:
they resemble an x or a + and could be confused with the marker.
"""

import numpy as np
from artwork.raymarch import ShapeFunction
from artwork.solids import (
    Distances,
    Points,
    compute_bezier_tube_sdf,
    compute_box_sdf,
    compute_cylinder_sdf,
    compute_ellipsoid_sdf,
    compute_norm,
    compute_sphere_sdf,
    compute_torus_sdf,
    compute_tube_sdf,
    rotate_solid,
    subtract_solids,
    translate_solid,
    twist_solid,
    unite_solids,
)

BodyAndTrimDistances = tuple[Distances, Distances]


def compute_whirl_sdfs(points: Points) -> BodyAndTrimDistances:
    arms = [rotate_solid(rotate_solid(points, 8, -24, 14), roll) for roll in (0, 118, 245)]
    curls = [
        compute_bezier_tube_sdf(
            local_points, (0, 0.1, 0, 0.3), (-0.2, 0.92, 0, 0.14), (0.42, 0.8, 0.2, 0.1)
        )
        for local_points in arms
    ]
    tips = [
        rotate_solid(translate_solid(local_points, 0.42, 0.78, 0.2), 90) for local_points in arms
    ]
    knobs = [
        compute_ellipsoid_sdf(translate_solid(tips[0], 0, y), radius, 0.09, radius)
        for y, radius in ((0.12, 0.24), (-0.04, 0.2), (-0.18, 0.14))
    ]
    knobs += [
        compute_sphere_sdf(tips[1], 0.17),
        *(compute_tube_sdf(tips[2], [(0, 0, 0, 0.11), (x, -0.26, 0, 0.09)]) for x in (-0.2, 0.2)),
    ]
    return (
        unite_solids(0.14, compute_ellipsoid_sdf(points, 0.44, 0.44, 0.38), *curls),
        unite_solids(0.01, *knobs),
    )


def compute_spindle_sdfs(points: Points) -> BodyAndTrimDistances:
    local_points = rotate_solid(points, -45, 20)
    stem = compute_tube_sdf(local_points, [(0, -1.08, 0, 0.1), (0, 0, 0, 0.2), (0, 1.1, 0, 0.09)])
    body = unite_solids(
        0.16,
        compute_ellipsoid_sdf(local_points, 0.47, 0.44, 0.47),
        stem,
        compute_sphere_sdf(translate_solid(local_points, 0, 1.08), 0.17),
    )
    discs = [(0.56, 0.5), (0.79, 0.33), (-0.62, 0.62)]
    plates = [
        compute_cylinder_sdf(translate_solid(local_points, 0, height), radius, 0.06, 0.055)
        for height, radius in discs
    ]
    prongs = [
        compute_tube_sdf(local_points, [(x, -0.62, 0.15, 0.1), (x, -1.02, 0.15, 0.07)])
        for x in (-0.38, 0.38)
    ]
    return unite_solids(0.02, body, *prongs), unite_solids(0.02, *plates)


def compute_twisted_bar_sdfs(points: Points) -> BodyAndTrimDistances:
    local_points = rotate_solid(points, 42, 4)
    bar = 0.75 * compute_box_sdf(
        twist_solid(rotate_solid(local_points, yaw=0), 1.9), 0.47, 1.0, 0.19, 0.12
    )
    pegs = [
        compute_bezier_tube_sdf(
            rotate_solid(local_points, roll),
            (0.3, 0, 0, 0.12),
            (0.85, -0.1, 0, 0.09),
            (0.86, 0.34, 0.1, 0.15),
        )
        for roll in (0, 180)
    ]
    return bar, unite_solids(0.01, *pegs)


def compute_funnels_sdfs(points: Points) -> BodyAndTrimDistances:
    tubes, rims = [], []
    for roll, pitch, distance, opening_radius in (
        (48, 28, 0.92, 0.27),
        (-42, 34, 1.04, 0.33),
        (178, 25, 0.9, 0.2),
    ):
        local_points = rotate_solid(points, roll, pitch)
        wall_radius = 0.1 + (opening_radius - 0.1) * (local_points[1] / distance).clip(0, 1) ** 4
        wall = 0.6 * (abs(compute_norm(local_points[0], local_points[2]) - wall_radius) - 0.035)
        tubes.append(np.maximum(wall, abs(local_points[1] - distance / 2) - distance / 2))
        rims.append(
            compute_torus_sdf(translate_solid(local_points, 0, distance), opening_radius, 0.062)
        )
    return (
        unite_solids(
            0.15, compute_ellipsoid_sdf(translate_solid(points, 0, -0.06), 0.54, 0.47, 0.44), *tubes
        ),
        unite_solids(0.01, *rims),
    )


def compute_comb_sdfs(points: Points) -> BodyAndTrimDistances:
    local_points = rotate_solid(points, -8, 22, -20)
    bow = subtract_solids(
        0.1,
        compute_ellipsoid_sdf(translate_solid(local_points, 0, -0.38), 1.0, 0.72, 0.36),
        compute_ellipsoid_sdf(translate_solid(local_points, 0.08, -0.85), 0.6, 0.58, 0.9),
    )
    stalks, beads = [], []
    for roll, distance in ((46, 1.22), (16, 1.3), (-14, 1.26), (-42, 1.16)):
        spoke = rotate_solid(translate_solid(local_points, 0, -0.5), roll)
        stalks.append(compute_tube_sdf(spoke, [(0, 0.7, 0, 0.09), (0, distance, 0, 0.05)]))
        beads.append(compute_cylinder_sdf(translate_solid(spoke, 0, distance), 0.17, 0.075, 0.06))
    return unite_solids(0.1, bow, *stalks), unite_solids(0.01, *beads)


def compute_loops_sdfs(points: Points) -> BodyAndTrimDistances:
    local_points = rotate_solid(points, 10, 16, 10)
    core = unite_solids(
        0.2,
        compute_ellipsoid_sdf(local_points, 0.4, 0.5, 0.38),
        compute_bezier_tube_sdf(
            local_points, (0, 0, 0, 0.3), (0.05, -0.8, 0, 0.18), (-0.4, -0.85, 0.1, 0.08)
        ),
    )
    hoops = [
        compute_torus_sdf(
            rotate_solid(translate_solid(local_points, -0.5, 0.36, -0.05), 35, 58), 0.4, 0.115
        ),
        compute_torus_sdf(
            rotate_solid(translate_solid(local_points, 0.6, -0.12, -0.05), -15, 122), 0.33, 0.115
        ),
        compute_torus_sdf(
            rotate_solid(translate_solid(local_points, 0.3, 0.66, -0.05), 55, 55), 0.23, 0.09
        ),
    ]
    return core, unite_solids(0.03, *hoops)


def compute_jack_sdfs(points: Points) -> BodyAndTrimDistances:
    struts, cubes = [], []
    for roll, pitch, distance, half_size in (
        (88, -12, 0.82, 0.27),
        (18, 20, 0.9, 0.17),
        (-36, -10, 0.98, 0.14),
        (-92, 15, 0.88, 0.17),
        (-158, 12, 0.82, 0.24),
    ):
        local_points = rotate_solid(points, roll, pitch)
        struts.append(compute_tube_sdf(local_points, [(0, 0, 0, 0.14), (0, distance, 0, 0.07)]))
        cubes.append(
            compute_box_sdf(
                rotate_solid(translate_solid(local_points, 0, distance), yaw=35),
                half_size,
                half_size * 0.85,
                half_size,
            )
        )
    return unite_solids(0.12, compute_sphere_sdf(points, 0.42), *struts), unite_solids(0.01, *cubes)


def compute_coil_sdfs(points: Points) -> BodyAndTrimDistances:
    local_points = rotate_solid(points, -6, 12)
    t = np.linspace(0, 1, 97)
    angle, radius = 15 * t + 2.4, 0.42 - 0.22 * t
    spring = compute_tube_sdf(
        local_points,
        np.stack(
            [radius * np.cos(angle), 0.22 + 0.7 * t, radius * np.sin(angle), 0.11 - 0.04 * t], 1
        ),
    )
    feet = [
        compute_bezier_tube_sdf(
            local_points, (0, -0.25, 0, 0.3), (x, -0.25, z, 0.16), (x, -0.76, z, 0.17)
        )
        for x, z in ((-0.72, 0.1), (0.7, 0.2), (0.05, -0.5))
    ]
    return (
        unite_solids(
            0.12,
            compute_ellipsoid_sdf(translate_solid(local_points, 0, -0.08), 0.5, 0.42, 0.48),
            *feet,
        ),
        spring,
    )


def compute_gourd_sdfs(points: Points) -> BodyAndTrimDistances:
    local_points = rotate_solid(points, 78, -16)
    base = translate_solid(local_points, 0, 0.52)
    flutes = (
        0.035
        * np.cos(11 * np.arctan2(base[0], base[2]))
        * compute_norm(base[0], base[2]).clip(0, 0.5)
        * 2
    )
    bulb = 0.8 * (compute_ellipsoid_sdf(base, 0.62, 0.3, 0.62) + flutes)
    tines = [
        compute_bezier_tube_sdf(
            local_points, (0, -0.2, 0, 0.26), (1.3 * x, -0.35, 0, 0.2), (x, -0.92, 0.1, 0.04)
        )
        for x in (-0.56, 0.56)
    ]
    bud = compute_sphere_sdf(translate_solid(local_points, 0, -0.62), 0.17)
    return (
        unite_solids(0.12, compute_ellipsoid_sdf(local_points, 0.38, 0.45, 0.38), *tines),
        unite_solids(0.01, bulb, bud),
    )


def compute_ruffle_sdfs(points: Points) -> BodyAndTrimDistances:
    local_points = rotate_solid(points, 228, 118)
    radius, angle = (
        compute_norm(local_points[0], local_points[2]),
        np.arctan2(local_points[0], local_points[2]),
    )
    wave = local_points[1] - 0.2 * radius.clip(0, 1) ** 2 * np.sin(8 * angle)
    arc_excess = np.maximum(abs(angle) - 1.75, 0) * radius
    sheet = 0.45 * (compute_norm(np.maximum(radius - 0.9, 0), wave, arc_excess) - 0.045)
    hem = 0.45 * (compute_norm(radius - 0.92, wave, arc_excess) - 0.08)
    stalks = [rotate_solid(points, roll, 10) for roll in (-108, -152)]
    stems = [compute_tube_sdf(stalk, [(0, 0, 0, 0.13), (0, 0.7, 0, 0.07)]) for stalk in stalks]
    cones = [compute_tube_sdf(stalk, [(0, 0.76, 0, 0.2), (0, 1.12, 0, 0.05)]) for stalk in stalks]
    return (
        unite_solids(0.08, sheet, compute_sphere_sdf(points, 0.38), *stems),
        unite_solids(0.01, hem, *cones),
    )


def compute_steps_sdfs(points: Points) -> BodyAndTrimDistances:
    local_points = rotate_solid(points, -6, 20, 26)
    slabs = [
        compute_box_sdf(local_points, 0.36, 0.72, 0.2, 0.08),
        compute_box_sdf(translate_solid(local_points, 0.42, 0.56), 0.5, 0.2, 0.3, 0.08),
        compute_box_sdf(translate_solid(local_points, -0.42, -0.56), 0.55, 0.2, 0.3, 0.08),
    ]
    bore = compute_cylinder_sdf(
        rotate_solid(translate_solid(local_points, 0.62, 0.56), pitch=90), 0.1, 1
    )
    rollers = [
        compute_cylinder_sdf(
            rotate_solid(translate_solid(local_points, 0.58, -0.3), 90), 0.27, 0.09, 0.07
        ),
        compute_cylinder_sdf(rotate_solid(translate_solid(local_points, 0.5, -0.3), 90), 0.1, 0.42),
    ]
    spike = compute_tube_sdf(local_points, [(-0.74, -0.3, 0, 0.18), (-0.74, 0.42, 0, 0.04)])
    return (
        subtract_solids(0.04, unite_solids(0.06, *slabs), bore),
        unite_solids(0.02, *rollers, spike),
    )


def compute_burr_sdfs(points: Points) -> BodyAndTrimDistances:
    spokes = [
        rotate_solid(points, roll, pitch)
        for roll, pitch in (
            (5, 10),
            (55, -20),
            (100, 30),
            (150, 0),
            (215, 25),
            (250, -25),
            (305, 20),
        )
    ]
    thorns = [
        compute_bezier_tube_sdf(
            local_points, (0, 0.3, 0, 0.22), (0, 0.75, 0, 0.12), (-0.2, 0.94, 0, 0.035)
        )
        for local_points in spokes
    ]
    return compute_sphere_sdf(points, 0.52), unite_solids(0.01, *thorns)


def compute_froth_sdfs(points: Points) -> BodyAndTrimDistances:
    chain = [
        (-0.5, 0.3, 0, 0.3),
        (-0.56, 0.72, 0.1, 0.21),
        (0.52, -0.3, 0, 0.34),
        (0.3, -0.72, 0.15, 0.22),
        (0.88, 0.0, -0.1, 0.2),
    ]
    buds = [
        (-0.26, 0.84, 0.2, 0.13),
        (-0.02, -0.82, 0.25, 0.14),
        (0.9, 0.28, 0, 0.14),
        (-0.84, 0.12, 0.1, 0.18),
        (-0.92, -0.14, 0.15, 0.13),
    ]
    body, trim = (
        [compute_sphere_sdf(translate_solid(points, x, y, z), radius) for x, y, z, radius in group]
        for group in (chain, buds)
    )
    return unite_solids(0.07, compute_sphere_sdf(points, 0.44), *body), unite_solids(0.02, *trim)


def compute_vanes_sdfs(points: Points) -> BodyAndTrimDistances:
    local_points = rotate_solid(points, 0, 18, -24)
    core = compute_tube_sdf(
        local_points, [(-0.8, -0.25, 0, 0.14), (0, 0, 0, 0.38), (0.75, 0.2, 0, 0.16)]
    )
    fins = [
        compute_cylinder_sdf(
            rotate_solid(translate_solid(local_points, x, y), 104), radius, 0.055, 0.05
        )
        for x, y, radius in ((-0.42, 0.14, 0.68), (-0.7, 0, 0.48), (0.62, -0.14, 0.62))
    ]
    return core, unite_solids(0.01, *fins)


def compute_scoops_sdfs(points: Points) -> BodyAndTrimDistances:
    bowls = []
    for roll, pitch, radius in ((-15, 32, 0.58), (150, 28, 0.46)):
        local_points = translate_solid(rotate_solid(points, roll, pitch), 0, 0.26 + radius)
        bowls.append(
            subtract_solids(
                0.06,
                abs(compute_sphere_sdf(local_points, radius - 0.05)) - 0.05,
                -local_points[1] - 0.1,
            )
        )
    tail = compute_bezier_tube_sdf(
        points, (0, 0, 0, 0.2), (-0.85, 0.1, 0, 0.12), (-0.7, -0.4, 0, 0.1)
    )
    return (
        unite_solids(0.1, compute_ellipsoid_sdf(points, 0.44, 0.36, 0.42), tail),
        unite_solids(0.01, *bowls),
    )


def compute_arch_sdfs(points: Points) -> BodyAndTrimDistances:
    local_points = rotate_solid(points, 172, 14, 16)
    legs = [
        compute_tube_sdf(
            local_points, [(0, 0, 0, 0.3), (x, -0.12, 0, 0.2), (1.05 * x, -0.62, 0, 0.14)]
        )
        for x in (-0.62, 0.62)
    ]
    caps = [
        compute_ellipsoid_sdf(translate_solid(local_points, x, y), radius, 0.15, radius)
        for x, y, radius in (
            (-0.65, -0.68, 0.28),
            (0.65, -0.68, 0.28),
            (0, 0.5, 0.4),
            (0, 0.76, 0.26),
        )
    ]
    body = unite_solids(0.14, compute_sphere_sdf(local_points, 0.42), *legs)
    return body, unite_solids(0.01, *caps)


def compute_hook_sdfs(points: Points) -> BodyAndTrimDistances:
    arms = [rotate_solid(points, roll, 10) for roll in (8, 188)]
    hooks = [
        compute_tube_sdf(arm, [(0, 0, 0, 0.28), (0.1, 0.72, 0, 0.2), (-0.5, 0.74, 0.1, 0.13)])
        for arm in arms
    ]
    knobs = [compute_sphere_sdf(translate_solid(arm, -0.64, 0.62, 0.1), 0.26) for arm in arms]
    return unite_solids(0.12, compute_sphere_sdf(points, 0.44), *hooks), unite_solids(0.01, *knobs)


def compute_key_sdfs(points: Points) -> BodyAndTrimDistances:
    local_points = rotate_solid(points, 50, 12)
    shaft = compute_tube_sdf(
        local_points, [(0, -0.8, 0, 0.14), (0, 0, 0, 0.24), (0, 0.45, 0, 0.14)]
    )
    wheel = compute_torus_sdf(
        rotate_solid(translate_solid(local_points, 0, 0.78), pitch=70), 0.33, 0.15
    )
    blade = compute_box_sdf(
        rotate_solid(translate_solid(local_points, 0, -0.78), 10, yaw=25), 0.58, 0.19, 0.2, 0.07
    )
    body = unite_solids(0.14, compute_ellipsoid_sdf(local_points, 0.52, 0.38, 0.4), shaft)
    return body, unite_solids(0.01, wheel, blade)


def compute_tassel_sdfs(points: Points) -> BodyAndTrimDistances:
    local_points = rotate_solid(points, 128, 14)
    horn = compute_tube_sdf(
        local_points, [(0, 0, 0, 0.44), (0, 0.55, 0, 0.26), (0.25, 1.0, 0, 0.08)]
    )
    ends = ((-0.66, -0.52), (0, -0.88), (0.66, -0.52))
    strands = [compute_tube_sdf(local_points, [(0, 0, 0, 0.16), (x, y, 0, 0.1)]) for x, y in ends]
    beads = [compute_sphere_sdf(translate_solid(local_points, x, y), 0.26) for x, y in ends]
    return unite_solids(0.08, horn, *strands), unite_solids(0.01, *beads)


# File stem: shape function, body colour, trim colour. White and black are reserved for borders.
OBJECTS: dict[str, tuple[ShapeFunction, str, str]] = {
    "object-01": (compute_whirl_sdfs, "#e0222a", "#a81020"),
    "object-02": (compute_spindle_sdfs, "#ff8a18", "#f2700c"),
    "object-03": (compute_twisted_bar_sdfs, "#ffe226", "#e8bc10"),
    "object-04": (compute_funnels_sdfs, "#86dc2c", "#b4f060"),
    "object-05": (compute_comb_sdfs, "#128e52", "#2cb06c"),
    "object-06": (compute_loops_sdfs, "#1cc4dc", "#54dcec"),
    "object-07": (compute_jack_sdfs, "#2874f0", "#1c58d8"),
    "object-08": (compute_coil_sdfs, "#6c28c8", "#8e4ce8"),
    "object-09": (compute_gourd_sdfs, "#e424b4", "#bc1496"),
    "object-10": (compute_ruffle_sdfs, "#ffb4c4", "#ff8cac"),
    "object-11": (compute_steps_sdfs, "#9c6238", "#c08c5c"),
    "object-12": (compute_arch_sdfs, "#b8acff", "#9c8cf4"),
    "object-13": (compute_hook_sdfs, "#08646c", "#14848c"),
    "object-14": (compute_key_sdfs, "#6c1434", "#8c2448"),
    "object-15": (compute_tassel_sdfs, "#ff7468", "#ff9484"),
    "practice-01": (compute_burr_sdfs, "#f0dca8", "#d8bc78"),
    "practice-02": (compute_froth_sdfs, "#88f0c0", "#50d0a0"),
    "practice-03": (compute_vanes_sdfs, "#2c4478", "#3c5c94"),
    "practice-04": (compute_scoops_sdfs, "#8c8c18", "#acac30"),
}
