"""Signed distance functions (SDFs).

Points are (3, n) arrays: x right, y up, z towards the viewer.
"""

from collections.abc import Sequence
from functools import reduce

import numpy as np

Points = np.ndarray
Distances = np.ndarray


def compute_norm(*components: np.ndarray) -> np.ndarray:
    return np.sqrt(sum(component * component for component in components))


def translate_solid(points: Points, x: float, y: float, z: float = 0) -> Points:
    """Return `points` in the local frame of a solid translated to (x, y, z)."""
    return points - np.array([[x], [y], [z]], dtype=np.float32)


def rotate_solid(points: Points, roll: float = 0, pitch: float = 0, yaw: float = 0) -> Points:
    """Return `points` in the local frame of a solid rotated about z, x and y, in degrees."""
    rotation = np.eye(3)
    for degrees, (i, j) in ((roll, (0, 1)), (pitch, (1, 2)), (yaw, (2, 0))):
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        axis_rotation = np.eye(3)
        axis_rotation[[i, i, j, j], [i, j, i, j]] = cos, sin, -sin, cos
        rotation = axis_rotation @ rotation
    return rotation.astype(np.float32) @ points


def twist_solid(points: Points, radians_per_unit: float) -> Points:
    cos, sin = np.cos(radians_per_unit * points[1]), np.sin(radians_per_unit * points[1])
    return np.stack(
        [cos * points[0] - sin * points[2], points[1], sin * points[0] + cos * points[2]]
    )


def compute_sphere_sdf(points: Points, radius: float) -> Distances:
    return compute_norm(*points) - radius


def compute_ellipsoid_sdf(
    points: Points, radius_x: float, radius_y: float, radius_z: float
) -> Distances:
    scaled_norm = compute_norm(points[0] / radius_x, points[1] / radius_y, points[2] / radius_z)
    return (
        scaled_norm
        * (scaled_norm - 1)
        / (
            compute_norm(points[0] / radius_x**2, points[1] / radius_y**2, points[2] / radius_z**2)
            + 1e-9
        )
    )


def compute_box_sdf(
    points: Points, half_width: float, half_height: float, half_depth: float, bevel: float = 0.05
) -> Distances:
    return _intersect_slabs(
        [abs(points[0]) - half_width, abs(points[1]) - half_height, abs(points[2]) - half_depth],
        bevel,
    )


def compute_cylinder_sdf(
    points: Points, radius: float, half_height: float, bevel: float = 0.04
) -> Distances:
    return _intersect_slabs(
        [compute_norm(points[0], points[2]) - radius, abs(points[1]) - half_height], bevel
    )


def compute_torus_sdf(points: Points, major_radius: float, minor_radius: float) -> Distances:
    return compute_norm(compute_norm(points[0], points[2]) - major_radius, points[1]) - minor_radius


def compute_tube_sdf(points: Points, knots: Sequence[Sequence[float]] | np.ndarray) -> Distances:
    """Return the SDF of a variable-radius tube through `knots`, each (x, y, z, radius)."""
    path = np.asarray(knots, dtype=np.float32)
    start, segment = path[:-1, :, None], np.diff(path, axis=0)[:, :, None]
    offset = points - start[:, :3]
    squared_length = (segment[:, :3] ** 2).sum(axis=1)
    axial_fraction = (offset * segment[:, :3]).sum(axis=1) / squared_length
    # On a tapered segment, the nearest point shifts towards the larger radius.
    radial_distance = np.sqrt(
        np.maximum((offset**2).sum(axis=1) - axial_fraction**2 * squared_length, 0)
    )
    axial_fraction += (
        radial_distance
        * segment[:, 3]
        / np.sqrt(squared_length * np.maximum(squared_length - segment[:, 3] ** 2, 1e-6))
    )
    axial_fraction = axial_fraction.clip(0, 1)
    axis_distance = np.sqrt(((offset - axial_fraction[:, None] * segment[:, :3]) ** 2).sum(axis=1))
    return (axis_distance - start[:, 3] - axial_fraction * segment[:, 3]).min(axis=0)


def compute_bezier_tube_sdf(points: Points, *control_points: Sequence[float]) -> Distances:
    """Return the SDF of a quadratic Bezier tube with three (x, y, z, radius) `control_points`."""
    t = np.linspace(0, 1, 25)[:, None]
    start, middle, end = np.array(control_points)
    return compute_tube_sdf(points, (1 - t) ** 2 * start + 2 * t * (1 - t) * middle + t**2 * end)


def unite_solids(fillet: float, *solids: Distances) -> Distances:
    """Return the smooth union of `solids`, blended over about `fillet` units."""

    def compute_smooth_minimum(a: Distances, b: Distances) -> Distances:
        return np.minimum(a, b) - np.maximum(fillet - abs(a - b), 0) ** 2 / (4 * fillet)

    return reduce(compute_smooth_minimum, solids)


def subtract_solids(fillet: float, solid: Distances, *holes: Distances) -> Distances:
    return -unite_solids(fillet, -solid, *holes)


def _intersect_slabs(slabs: list[Distances], bevel: float) -> Distances:
    exterior_distance = compute_norm(*(np.maximum(slab + bevel, 0) for slab in slabs))
    return exterior_distance + np.minimum(reduce(np.maximum, slabs) + bevel, 0) - bevel
