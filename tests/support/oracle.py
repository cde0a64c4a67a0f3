"""What a draped picture should be, worked out in float64 with shapely and pyproj and none of the product's maths."""

import functools

import numpy as np
import pyproj
import shapely

GEOD = pyproj.Geod(ellps="WGS84")


@functools.cache
def _geocentric():
    return pyproj.Transformer.from_crs("EPSG:4979", "EPSG:4978", always_xy=True)


def ecef(positions):
    """From longitude, latitude and height in the last axis."""
    return np.stack(_geocentric().transform(*np.moveaxis(np.asarray(positions, float), -1, 0)), axis=-1)


def geodetic(points):
    return np.stack(_geocentric().transform(*np.moveaxis(points, -1, 0), direction="INVERSE"), axis=-1)


def inside(footprint, longitude, latitude):
    """For an ellipse, a valid geometry on any turn round the globe, or a function that answers for itself."""
    if callable(footprint):
        return footprint(longitude, latitude)
    if isinstance(footprint, shapely.Geometry):
        shapely.prepare(footprint)
        west, south, east, north = footprint.bounds
        found = np.zeros(np.shape(longitude), bool)
        for turned in (longitude + turn for turn in (-360, 0, 360)):
            boxed = (west <= turned) & (turned <= east) & (south <= latitude) & (latitude <= north)
            found[boxed] |= shapely.intersects_xy(footprint, turned[boxed], latitude[boxed])
        return found
    centre = np.full_like(longitude, footprint.longitude), np.full_like(latitude, footprint.latitude)
    azimuth, _, distance = GEOD.inv(*centre, longitude, latitude)
    angle = np.radians(azimuth - footprint.azimuth_deg)
    along, across = distance * np.cos(angle), distance * np.sin(angle)

    def within(major, minor):
        return np.hypot(along * minor, across * major) < major * minor

    return within(footprint.major_m, footprint.minor_m) & ~within(footprint.inner_major_m, footprint.inner_minor_m)


def _within_a_pixel(positions, rows, columns):
    """The ground within one pixel of each of these, on its own slope: what lies beyond a ridge excuses nothing."""
    padded = np.pad(positions, ((1, 1), (1, 1), (0, 0)), constant_values=np.nan)
    here = ecef(positions[rows, columns])
    steps = []
    for down, right in ((1, 0), (0, 1)):
        both = np.array([s * (ecef(padded[rows + 1 + s * down, columns + 1 + s * right]) - here) for s in (1, -1)])
        both[~np.isfinite(both)] = 1e9
        step = both[np.linalg.norm(both, axis=-1).argmin(axis=0), np.arange(len(rows))]
        steps.append(np.where(step == 1e9, 0, step))
    disc = (np.linspace(0.1, 1, 10)[:, None] * np.exp(2j * np.pi * np.arange(16) / 16)).reshape(-1, 1, 1)
    return geodetic(here + disc.real * steps[0] + disc.imag * steps[1])


def shaded(colour, hillshade):
    """A colour from 0 to 255 under a hillshade, which is 128 on flat ground."""
    lit = (hillshade - 128.0) / 127
    lightness = (colour @ (0.299, 0.587, 0.114))[..., None]
    white = np.minimum(0.26 * lightness / (255 - lightness).clip(min=1), 0.6)
    return np.where(lit < 0, colour * (1 + 0.54 * lit), colour + white * lit * (255 - colour))


def assert_fills(shot, *fills):
    """Each fill is a footprint and a style, in drawing order. Returns how many pixels they should cover.

    Every pixel must have its exact colour, unless an edge passes within one pixel of it.
    """
    ground = np.isfinite(shot.positions[..., 0])
    longitude, latitude, _ = shot.positions[ground].T
    bare = shot.bare[ground].astype(float)
    expected, covered = bare.copy(), np.zeros(len(bare), bool)
    for footprint, style in fills:
        mask = inside(footprint, longitude, latitude)
        under, colour = (bare if style.shaded else expected)[mask], 255 * np.array(style.colour[:3])
        if style.shaded:  # On dry land, with nothing else under it.
            colour = shaded(colour, shot.hillshade[ground][mask, None])
        expected[mask] = np.rint(under + style.colour[3] * (colour - under))
        covered |= mask
    assert covered.any(), "the scene shows none of its shapes"
    assert (shot.picture[~ground] == shot.bare[~ground]).all(), "the sky is painted"

    differs = (np.abs(shot.picture[ground] - expected).max(axis=1) > 2 * covered).nonzero()
    rows, columns = np.argwhere(ground)[differs].T
    excused = np.zeros(len(rows), bool)
    if 0 < len(rows) < ground.size / 10:
        around = _within_a_pixel(shot.positions, rows, columns)
        for footprint, _ in fills:
            answers = inside(footprint, around[..., 0], around[..., 1])
            excused |= answers.any(axis=0) & ~answers.all(axis=0)
    wrong = np.c_[columns, rows][~excused]
    assert not len(wrong), f"{len(wrong)} wrong pixels of {covered.sum()} from {shot.camera}: {wrong[:6].tolist()}"
    return int(covered.sum())


def eye_and_axes(camera):
    """Right, up and forward as rows, from differences of pyproj's positions."""
    target = np.array([camera.longitude, camera.latitude, camera.exaggeration * camera.height_m])
    up = (ecef(target + np.array([0, 0, 1e6])) - ecef(target)) / 1e6
    east = np.array([-np.sin(np.radians(camera.longitude)), np.cos(np.radians(camera.longitude)), 0])
    heading, pitch = np.radians([camera.heading_deg, camera.pitch_deg])
    level = np.sin(heading) * east + np.cos(heading) * np.cross(up, east)
    forward, right = np.cos(pitch) * level + np.sin(pitch) * up, np.cross(level, up)
    return ecef(target) - camera.range_m * forward, np.array([right, np.cross(right, forward), forward])


def focal_px(shot):
    return shot.picture.shape[1] / 2 / np.tan(np.radians(30))


def project(shot, points):
    """Column and row, with pixel centres at whole numbers, and the distance ahead."""
    eye, axes = eye_and_axes(shot.camera)
    local = (points - eye) @ axes.T
    middle = (np.array(shot.picture.shape[1::-1]) - 1) / 2
    return middle + local[..., :2] / local[..., 2:] * focal_px(shot) * (1, -1), local[..., 2]


def _posts(drawn, selection):
    posts, factor = drawn.tile.position_steps[:: drawn.stride, :: drawn.stride] / 128, selection.view.exaggeration
    if factor == 1:
        return posts
    return ecef(np.dstack([geodetic(posts)[..., :2], factor * drawn.tile.heights_m[:: drawn.stride, :: drawn.stride]]))


def _hits(origin, direction, a, b, c):
    """Moller and Trumbore (1997): the distance along each ray to each triangle's plane, and whether it is inside."""
    across, offset = np.cross(direction, c - a), origin - a
    onward = np.cross(offset, b - a)
    with np.errstate(divide="ignore", invalid="ignore"):
        scale = 1 / (across * (b - a)).sum(axis=-1)
        u, v = (offset * across).sum(axis=-1) * scale, (direction * onward).sum(axis=-1) * scale
        return ((c - a) * onward).sum(axis=-1) * scale, (u >= 0) & (v >= 0) & (u + v <= 1)


def cast_rays(shot, pixels):
    """Where the ray through each column and row first meets the triangles of the drawn tiles. NaN for a miss."""
    corners = []
    for posts in (_posts(drawn, shot.selection) for drawn in shot.selection.tiles):
        for third in (posts[1:, :-1], posts[:-1, 1:]):
            corners.append(np.stack([posts[:-1, :-1], posts[1:, 1:], third], axis=2).reshape(-1, 3, 3))
    triangles = np.concatenate(corners)
    screen, ahead = project(shot, triangles)
    straddles, low, high = (ahead <= 0).any(axis=1) & (ahead > 0).any(axis=1), screen.min(axis=1), screen.max(axis=1)
    eye, axes = eye_and_axes(shot.camera)
    found = []
    for pixel in pixels:
        offset = (pixel - (np.array(shot.picture.shape[1::-1]) - 1) / 2) / focal_px(shot)
        ray = np.array([offset[0], -offset[1], 1]) @ axes
        near = straddles | ((low <= pixel) & (pixel <= high)).all(axis=1)
        distance, hit = _hits(eye, ray, *triangles[near].transpose(1, 0, 2))
        found.append(eye + ray * min(distance[hit & (distance > 0)], default=np.nan))
    return np.array(found)


def on_drawn_ground(selection, longitude, latitude):
    """The points of the drawn tiles at these places. NaN where no tile is drawn."""
    base = ecef(np.c_[longitude, latitude, 0 * latitude])
    up = ecef(np.c_[longitude, latitude, 0 * latitude + 1000]) - base
    found = np.full(base.shape, np.nan)
    for drawn in selection.tiles:
        (west, north, width, height), posts = drawn.tile.key.extent, _posts(drawn, selection)
        across, down = (longitude - west) % 360 / width, (north - latitude) / height
        own = (across >= 0) & (across < 1) & (down >= 0) & (down < 1)
        (j, across), (i, down) = (np.divmod(share[own] * (len(posts) - 1), 1) for share in (across, down))
        i, j = i.astype(int), j.astype(int)
        third = np.where((across > down)[:, None], posts[i, j + 1], posts[i + 1, j])
        found[own] = (
            base[own] + up[own] * _hits(base[own], up[own], posts[i, j], posts[i + 1, j + 1], third)[0][:, None]
        )
    return found


def coverage(shot, colour):
    """How much of each pixel a stroke of this colour has covered, from 0 to 1."""
    full = colour[3] * (255 * np.array(colour[:3]) - shot.bare)
    return ((shot.picture.astype(float) - shot.bare) * full).sum(axis=-1) / (full * full).sum(axis=-1)


def line_on_screen(shot, places):
    """Of closely spaced longitudes and latitudes on the drawn ground: their points, columns and rows, whether each
    may be in sight, and whether it surely is, judged by the four pixels round it."""
    points = on_drawn_ground(shot.selection, *places.T)
    screen, ahead = project(shot, points)
    size = np.array(shot.picture.shape[1::-1])
    kept = (ahead > 0) & (np.abs(screen - size / 2) < size / 2 + 20).all(axis=1)
    points, screen, ahead = points[kept], screen[kept], ahead[kept]
    four = (np.floor(screen).astype(int) + np.array([[[0, 0]], [[0, 1]], [[1, 0]], [[1, 1]]])).clip(0, size - 1)
    around = ecef(shot.positions[four[..., 1], four[..., 0]])
    around[~np.isfinite(around)] = np.nan
    pixel_m = ahead / focal_px(shot)
    in_picture = ((screen >= 0) & (screen <= size - 1)).all(axis=1)
    hidden = (project(shot, around)[1] < ahead - pixel_m).all(axis=0) & in_picture
    sure = (np.linalg.norm(around - points, axis=-1) < 6 * pixel_m).all(axis=0) & in_picture & ~hidden
    return points, screen, ~hidden, sure


def assert_stroke(shot, places, style):
    """Each side of the line must be within half a pixel of its place. Returns how many pixels it surely covers."""
    from scipy.spatial import KDTree

    points, screen, possible, sure = line_on_screen(shot, places)
    ground = np.isfinite(shot.positions[..., 0])
    assert (shot.picture[~ground] == shot.bare[~ground]).all(), "the sky is painted"
    pixels, covered, half = np.argwhere(ground)[:, ::-1], coverage(shot, style.colour)[ground], style.width_px / 2
    away = KDTree(screen[possible]).query(pixels, distance_upper_bound=half + 2)[0]
    close, nearest = KDTree(screen[sure]).query(pixels, distance_upper_bound=half)
    core = np.flatnonzero(close <= half - 0.5)
    # A line lies on its own slope, and does not spill over a ridge onto the ground behind.
    foot = points[sure][nearest[core]]
    apart_px = (
        np.linalg.norm(ecef(shot.positions[ground][core]) - foot, axis=1) / project(shot, foot)[1] * focal_px(shot)
    )
    core = core[apart_px < 4 * (close[core] + 1)]
    assert len(core), "the scene shows none of its line"
    faults = {
        "thin": pixels[core][covered[core] < 0.48],
        "wide": pixels[(away >= half + 0.5) & (covered > 0.52)],
        "stray": pixels[(away >= half + 1.5) & (covered > 0.02)],
        "blended twice": pixels[covered > 1.02],
    }
    found = {name: (len(wrong), wrong[:4].tolist()) for name, wrong in faults.items() if len(wrong)}
    assert not found, f"{found} of {len(core)} from {shot.camera}"
    return len(core)


def along(line, count=20000):
    """Closely spaced places on a line that is straight in longitude and latitude."""
    return shapely.get_coordinates(line.segmentize(line.length / count))


def round_ellipse(ellipse, major_m, minor_m, angles):
    east, north = minor_m * np.sin(angles), major_m * np.cos(angles)
    centre = np.full_like(angles, ellipse.longitude), np.full_like(angles, ellipse.latitude)
    return np.c_[
        GEOD.fwd(*centre, ellipse.azimuth_deg + np.degrees(np.arctan2(east, north)), np.hypot(east, north))[:2]
    ]


def assert_no_sky_in_the_ground(shot):
    """Back faces are culled, so a crack shows the sky, where a ray meets a globe below all the drawn ground."""
    eye, axes = eye_and_axes(shot.camera)
    rows, columns = np.indices(shot.picture.shape[:2])
    offsets = (np.dstack([columns, rows]) - (np.array(shot.picture.shape[1::-1]) - 1) / 2) / focal_px(shot) * (1, -1)
    rays = np.dstack([offsets, np.ones(rows.shape)]) @ axes
    radii = np.array([GEOD.a, GEOD.a, GEOD.b]) + np.nanmin(shot.positions[..., 2]) - 1000
    start, onward = eye / radii, rays / radii
    meets = (onward @ start < 0) & ((onward @ start) ** 2 > (onward * onward).sum(axis=-1) * (start @ start - 1))
    assert meets.mean() > 0.1
    cracks = np.argwhere(meets & np.isnan(shot.positions[..., 0]))[:, ::-1]
    assert not len(cracks), f"{len(cracks)} pixels of crack from {shot.camera}: {cracks[:6].tolist()}"
