"""Ray-march a solid with soft shadows, ambient occlusion and specular highlights."""

from collections.abc import Callable

import numpy as np
from artwork.solids import Distances, Points, compute_norm, unite_solids
from PIL import Image, ImageColor

ShapeFunction = Callable[[Points], tuple[Distances, Distances]]  # returns body and trim distances
DistanceFunction = Callable[[Points], Distances]

COVERAGE_FRACTION = 0.34  # the fraction of the image that every object covers
_BOUNDING_RADIUS = 1.6  # every solid lies within this distance of the origin
_RAYS_PER_BATCH = 3000  # keeps the arrays in the processor's cache
_KEY_LIGHT_DIRECTION = np.array([[-0.50], [0.66], [0.56]], dtype=np.float32)
_FILL_LIGHT_DIRECTION = np.array([[0.75], [-0.25], [0.61]], dtype=np.float32)


def render_shape(
    compute_sdfs: ShapeFunction,
    body_colour: str,
    trim_colour: str,
    size_px: int,
    supersampling: int = 2,
) -> Image.Image:
    """Return a square RGBA image of the shape, with `supersampling` ** 2 rays per pixel."""

    def compute_distance(points: Points) -> Distances:
        return unite_solids(0.03, *compute_sdfs(points))

    _, initial_hit_mask = _march_rays(compute_distance, _create_ray_origins(96, _BOUNDING_RADIUS))
    initial_coverage = initial_hit_mask.mean()
    ray_origins = _create_ray_origins(
        size_px * supersampling, _BOUNDING_RADIUS * np.sqrt(initial_coverage / COVERAGE_FRACTION)
    )
    colours = [
        (np.array(ImageColor.getrgb(name))[:, None] / 255) ** 2.2
        for name in (body_colour, trim_colour)
    ]
    pixels = np.zeros((ray_origins.shape[1], 4), dtype=np.uint8)
    for start in range(0, len(pixels), _RAYS_PER_BATCH):
        points, hit_mask = _march_rays(
            compute_distance, ray_origins[:, start : start + _RAYS_PER_BATCH]
        )
        points = points[:, hit_mask]
        body_distance, trim_distance = compute_sdfs(points)
        trim_weight = np.clip(0.5 + (body_distance - trim_distance) / 0.02, 0, 1)
        linear_rgb = _shade_points(
            compute_distance, points, colours[0] + (colours[1] - colours[0]) * trim_weight
        )
        pixel_indices = start + np.flatnonzero(hit_mask)
        pixels[pixel_indices, :3] = np.rint(255 * linear_rgb.clip(0, 1) ** (1 / 2.2)).T
        pixels[pixel_indices, 3] = 255
    return Image.fromarray(pixels.reshape(size_px * supersampling, -1, 4)).reduce(supersampling)


def _create_ray_origins(size_px: int, half_width: float) -> Points:
    axis = ((np.arange(size_px) + 0.5) / size_px * 2 - 1) * half_width
    x, y = np.meshgrid(axis, -axis)
    return np.stack([x.ravel(), y.ravel(), np.full(x.size, _BOUNDING_RADIUS)]).astype(np.float32)


def _march_rays(
    compute_distance: DistanceFunction, ray_origins: Points
) -> tuple[Points, np.ndarray]:
    points = ray_origins.copy()
    active_indices = np.arange(points.shape[1])
    for _ in range(200):
        distance = compute_distance(points.take(active_indices, axis=1))
        points[2, active_indices] -= 0.8 * distance  # twisted fields overestimate the distance
        active_indices = active_indices[
            (distance > 4e-4) & (points[2, active_indices] > -_BOUNDING_RADIUS)
        ]
        if not active_indices.size:
            break
    return points, compute_distance(points) < 2e-3


def _shade_points(
    compute_distance: DistanceFunction, points: Points, albedo: np.ndarray
) -> np.ndarray:
    tetrahedron = np.array([[1, -1, -1], [-1, -1, 1], [-1, 1, -1], [1, 1, 1]], np.float32)
    normal = sum(
        vertex * compute_distance(points + 0.004 * vertex) for vertex in tetrahedron[..., None]
    )
    normal /= compute_norm(*normal) + 1e-12

    sample_offsets = (0.03, 0.07, 0.13, 0.21, 0.32)
    ambient_visibility = sum(
        (compute_distance(points + offset * normal) / offset).clip(0, 1)
        for offset in sample_offsets
    ) / len(sample_offsets)
    light_visibility = _compute_soft_shadow(compute_distance, points + 0.02 * normal)

    key_cosine = (normal * _KEY_LIGHT_DIRECTION).sum(axis=0)
    key_light = ((key_cosine + 0.1) / 1.1).clip(0) * (0.2 + 0.8 * light_visibility)
    fill_light = (normal * _FILL_LIGHT_DIRECTION).sum(axis=0).clip(0)
    ambient_light = 0.6 + 0.4 * normal[1]
    diffuse = 0.80 * key_light + (0.27 * ambient_light + 0.15 * fill_light) * ambient_visibility**2

    reflection = 2 * normal[2] * normal - np.array([[0], [0], [1]])
    specular_cosine = (reflection * _KEY_LIGHT_DIRECTION).sum(axis=0).clip(0, 1)
    specular = (0.42 * specular_cosine**45 + 0.06 * specular_cosine**6) * light_visibility
    fill_cosine = (reflection * _FILL_LIGHT_DIRECTION).sum(axis=0).clip(0, 1)
    specular += 0.05 * fill_cosine**25 * ambient_visibility
    rim_light = 0.16 * (1 - normal[2].clip(0, 1)) ** 3 * ambient_visibility**2 * ambient_light
    return albedo * diffuse + specular + rim_light * (0.4 + 0.6 * albedo)


def _compute_soft_shadow(compute_distance: DistanceFunction, points: Points) -> np.ndarray:
    light_visibility = np.ones(points.shape[1], dtype=np.float32)
    for ray_distance in np.geomspace(0.03, 1.3, 28).tolist():
        clearance = compute_distance(points + ray_distance * _KEY_LIGHT_DIRECTION)
        light_visibility = np.minimum(light_visibility, 0.5 + 1.6 * clearance / ray_distance)
    light_visibility = light_visibility.clip(0, 1)
    return light_visibility * light_visibility * (3 - 2 * light_visibility)
