"""The pictures that `learned` is trained on: parts of free photos, and generated scenes."""

import io
import string

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from scipy import ndimage

SIDE = 128
_OVERSAMPLING = 2
_LETTERS = list(string.ascii_letters + string.digits)
_FILTERS = ("LANCZOS", "LANCZOS", "BICUBIC", "HAMMING", "BILINEAR", "BOX")
# A part with so many levels of difference between neighbours is always kept.
_BUSY_LEVELS = 10


def photo_scene(photos, random):
    """Part of a photo, turned and shrunk. Busy parts hold most error, and are favoured."""
    areas = np.array([photo.width * photo.height for photo in photos])
    while True:
        photo = photos[random.choice(len(photos), p=areas**0.4 / (areas**0.4).sum())]
        scene = _part(photo, random)
        if random.random() < 0.1 + np.diff(np.float32(scene)).std() / _BUSY_LEVELS:
            return _as_stored(scene, random)


def _part(photo, random):
    angle = random.choice([0, random.normal(0, 0.1), random.uniform(0, np.pi)])
    cos, sin = np.cos(angle), np.sin(angle)
    widest = min(photo.size) / (abs(cos) + abs(sin))
    # Shrinking sharpens a photo, and hides its compression.
    span = int(min(widest, np.exp(random.uniform(*np.log([SIDE * 1.1, max(widest, SIDE * 1.1)])))))
    reach = span / 2 * (abs(cos) + abs(sin))
    x, y = reach + random.random(2) * (np.array(photo.size) - 2 * reach)
    left, top = round(x - span / 2 * (cos + sin)), round(y - span / 2 * (cos - sin))
    turned = photo.transform(
        (span, span), Image.Transform.AFFINE, (cos, sin, left, -sin, cos, top), Image.BICUBIC
    )
    return turned.resize((SIDE, SIDE), Image.Resampling[random.choice(_FILTERS)])


def _as_stored(scene, random):
    """Many of the pictures that people have are sharpened, or compressed."""
    if random.random() < 0.2:
        scene = scene.filter(ImageFilter.UnsharpMask(1, int(random.integers(20, 80)), 0))
    if random.random() < 0.3:
        scene.save(file := io.BytesIO(), "JPEG", quality=int(random.integers(70, 98)))
        scene = Image.open(file)
    return np.asarray(scene)


def leaves_scene(textures, random):
    """Dead leaves: shapes of all sizes that hide each other, shaded and textured, at two depths."""
    back = ndimage.gaussian_filter(_leaves(textures, random)[0], random.exponential(2.5))
    front, cover = _leaves(textures, random, sparse=random.random() < 0.7)
    scene = np.where(cover, front, back)
    return _as_stored(_shrunk(ndimage.gaussian_filter(scene, random.exponential(0.5))), random)


def _shrunk(levels):
    small = Image.fromarray(levels.astype(np.float32)).resize((SIDE,) * 2, Image.Resampling.LANCZOS)
    return Image.fromarray(np.rint(np.clip(small, 0, 255)).astype(np.uint8))


def _leaves(textures, random, sparse=False):
    side = SIDE * _OVERSAMPLING
    smallest = np.exp(random.uniform(np.log(2.5), np.log(40)))
    count = int((0.12 if sparse else 0.6) * side**2 / smallest**2 / 8) + 3
    labels = Image.new("I", (side, side))
    pen = ImageDraw.Draw(labels)
    centres = random.random((count + 1, 2)) * side
    radii = np.minimum(smallest / np.sqrt(random.random(count + 1)), side / 2)
    # Made things line up; grown things do not.
    grain, disorder = random.normal(0, 0.3), random.choice([0.02, 0.3, 3, 3])
    kinds = random.choice(6, count + 1, p=random.dirichlet([1.5, 1.5, 1, 1, 0.3, 0.15]))
    for label in range(1, count + 1):
        angle = grain + random.normal(0, disorder) + np.pi / 2 * random.integers(2)
        if kinds[label] == 5:
            word = _word(radii[label], random).rotate(np.degrees(angle), expand=True)
            labels.paste(label, tuple(map(int, centres[label])), word)
            continue
        for outline in _outlines(kinds[label], radii[label], random):
            points = complex(*centres[label]) + outline * np.exp(1j * angle)
            pen.polygon(np.column_stack([points.real, points.imag]).ravel().tolist(), label)
    leaf = np.asarray(labels)

    rows, columns = np.indices(leaf.shape)
    # Neighbours in photographs are more alike than strangers.
    lighting = ndimage.zoom(random.normal(0, 35, (3, 3)), 8, order=1)
    lit = lighting[tuple((centres.T[::-1] * len(lighting) / side).astype(int))]
    level = random.normal(115, 30) + lit + random.laplace(0, random.uniform(15, 50), count + 1)
    slope = random.laplace(0, 10, (2, count + 1)) / radii
    shading = slope[0, leaf] * (columns - centres[leaf, 0]) + slope[1, leaf] * (
        rows - centres[leaf, 1]
    )
    which = random.integers(len(textures), size=count + 1)[leaf]
    shift = random.integers(SIDE, size=(2, count + 1))
    texture = textures[
        which, *((at // 2 + by[leaf]) % SIDE for at, by in zip((rows, columns), shift, strict=True))
    ]
    strength = random.exponential(0.6, count + 1) * (random.random(count + 1) < 0.7)
    return np.clip(level[leaf] + shading + strength[leaf] * texture, 0, 255), leaf > 0


def _word(radius, random):
    """A mask of random letters."""
    letters = "".join(random.choice(_LETTERS, random.integers(1, 8)))
    font, bold = ImageFont.load_default(height := int(12 + radius)), int(random.integers(2))
    mask = Image.new("1", (height * len(letters), 2 * height))
    ImageDraw.Draw(mask).text((1, 1), letters, 1, font, stroke_width=bold)
    return mask


def _outlines(kind, radius, random):
    """A leaf's polygons about the origin, as complex numbers."""
    around = np.exp(2j * np.pi * np.arange(32) / 32)
    box = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])
    squash = random.uniform(0.2, 1)
    if kind == 0:  # An ellipse, or a blob.
        bumps = sum(
            random.normal(0, 0.5 / k) * (around**k * np.exp(6.3j * random.random())).real
            for k in range(2, 7)
        )
        shape = around * np.exp(random.random() ** 2 * bumps)
    elif kind == 1:  # A polygon.
        shape = np.exp(2j * np.pi * np.sort(random.random(random.integers(3, 7))))
    elif kind == 2:
        shape = box
    elif kind == 3:  # A stalk, wire or hair.
        along = np.linspace(-2, 2, 12)
        spine = radius * (along + 1j * random.laplace(0, 0.08) * along**2)
        half = 0.5j * (0.5 + random.exponential(2.5))
        return [np.concatenate([spine + half, spine[::-1] - half])]
    else:  # A fence.
        period = random.uniform(5, 24)
        bar = box.real * period * random.uniform(0.08, 0.35) + 1j * box.imag * radius * squash
        return [bar + at for at in np.arange(-radius, radius, period)]
    return [radius * (shape.real + 1j * squash * shape.imag)]


def textures_of(scenes):
    """The fine detail of some scenes."""
    planes = np.array(scenes, np.float32)
    return planes - ndimage.gaussian_filter(planes, (0, 5, 5), mode="wrap")
