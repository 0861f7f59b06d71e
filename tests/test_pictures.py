import base64
import io
import os
import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import linlearn as ll

# Smooth, so that lossy formats keep it, and different in each channel.
RGB = np.dstack([*np.meshgrid(np.arange(64) * 4, np.arange(48) * 5), np.full((48, 64), 40)]).astype(
    "u1"
)
BGR = RGB[..., ::-1]
FORMATS = ["jpg", "png", "bmp", "tiff", "webp", "gif"]


def saved(folder, image, name, **options):
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(
        folder / name, **options
    )
    return folder / name


def gap(a, b):
    return np.abs(np.asarray(a, float) - b).mean()


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("mode", ["RGB", "L", "P"])
def test_ordinary_files_give_opencvs_bits(tmp_path, suffix, mode):
    image = Image.fromarray(RGB).convert("RGB" if (mode, suffix) == ("P", "jpg") else mode)
    path = saved(tmp_path, image, f"a.{suffix}")
    assert_array_equal(
        ll.image_to_vector(path, (20, 9)), cv2.resize(cv2.imread(path), (20, 9)).flatten()
    )


@given(st.integers(1, 9), st.integers(1, 9), st.booleans())
def test_the_way_back(width, height, gray):
    x = ll.image_to_vector(BGR, (width, height), gray=gray)
    expected = cv2.resize(cv2.cvtColor(BGR, cv2.COLOR_BGR2GRAY) if gray else BGR, (width, height))
    assert_array_equal(ll.vector_to_image(x, (width, height)), expected)


@pytest.mark.parametrize(
    ("picture", "options"),
    [
        (Image.fromarray(RGB), {}),
        (RGB, {"rgb": True}),
        (BGR / 255, {}),
        (BGR.astype("f4"), {}),
        (BGR.tolist(), {}),
        (BGR.astype("u2") * 257, {}),
        (BGR * (4095 / 255), {"white": 4095}),
        (np.dstack([BGR, np.full((48, 64), 255, "u1")]), {}),
    ],
)
def test_every_kind_of_array_is_the_same_picture(picture, options):
    assert_array_equal(ll.read_image(picture, **options), BGR)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (BGR / 100 - 1, "white="),
        (BGR / 250, "white="),
        (BGR * np.nan, "NaN"),
        (BGR.T, "shape"),
        (None, "imread"),
    ],
)
def test_an_unclear_array_is_refused(array, cause):
    with pytest.raises(ll.PictureError, match=cause):
        ll.read_image(array)


@pytest.mark.parametrize("suffix", ["jpg", "tiff"])
def test_cmyk(tmp_path, suffix):
    path = saved(tmp_path, Image.fromarray(RGB).convert("CMYK"), f"a.{suffix}")
    assert gap(ll.read_image(path), BGR) < 2


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.png", "RGBA"), ("a.png", "LA"), ("a.webp", "RGBA"), ("a.tiff", "RGBA"), ("a.gif", "RGBA")],
)
def test_ink_on_a_transparent_canvas_lies_on_white(tmp_path, name, mode):
    canvas = np.zeros((8, 8, 4), np.uint8)
    canvas[:, 3, 3] = 255
    path = saved(tmp_path, Image.fromarray(canvas).convert(mode), name)
    assert_allclose(
        ll.image_to_vector(path, (8, 8), gray=True), 255 - canvas[..., 3].ravel(), atol=2
    )


@pytest.mark.parametrize("suffix", ["png", "tiff"])
@pytest.mark.parametrize("channels", [1, 3])
def test_sixteen_bits_have_one_scale(tmp_path, suffix, channels):
    cv2.imwrite(path := tmp_path / f"a.{suffix}", np.full((4, 4, channels), 4095, np.uint16))
    assert (ll.read_image(path) == 16).all()
    assert (ll.read_image(path, white=4095) == 255).all()


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    ("suffix", "mode"),
    [
        ("jpg", "RGB"),
        ("png", "RGB"),
        ("png", "RGBA"),
        ("webp", "RGB"),
        ("avif", "RGB"),
        ("tiff", "RGB"),
        ("tiff", "RGBA"),
    ],
)
def test_exif_rotation_in_every_format(tmp_path, orientation, suffix, mode):
    # How a camera would have stored the upright picture.
    stored = [RGB, RGB[:, ::-1], RGB[::-1, ::-1], RGB[::-1]]
    stored += [RGB.swapaxes(0, 1), np.rot90(RGB), np.rot90(RGB)[:, ::-1], np.rot90(RGB, -1)]
    exif = Image.Exif()
    exif[0x0112] = orientation
    image = Image.fromarray(stored[orientation - 1]).convert(mode)
    assert gap(ll.read_image(saved(tmp_path, image, f"a.{suffix}", exif=exif)), BGR) < 3


@pytest.mark.parametrize("depth", [10, 12])
def test_a_deep_avif_is_as_bright_as_any(tmp_path, depth):
    deep = np.rint(BGR * ((2**depth - 1) / 255)).astype("u2")
    assert cv2.imwrite(tmp_path / "a.avif", deep, [cv2.IMWRITE_AVIF_DEPTH, depth])
    assert gap(ll.read_image(tmp_path / "a.avif"), BGR) < 3


@pytest.mark.parametrize("maximum", [1, 15, 255, 1023, 65535])
@pytest.mark.parametrize("magic", ["P2", "P3", "P5", "P6"])
def test_pgm_and_ppm_state_their_white(tmp_path, magic, maximum):
    shades = np.array([0, maximum // 3, maximum])
    values = shades.repeat(3 if magic in ("P3", "P6") else 1)
    body = values.astype(">u2" if maximum > 255 else "u1").tobytes()
    if magic in ("P2", "P3"):
        body = " ".join(map(str, values)).encode()  # as typed, with no line end
    (tmp_path / "a.pnm").write_bytes(f"{magic}\n# a comment\n3 1\n{maximum}\n".encode() + body)
    assert_allclose(ll.read_image(tmp_path / "a.pnm")[0, :, 0], 255 * shades / maximum, atol=0.5)


@pytest.mark.parametrize("compression", ["lzma", "tiff_lzw", "packbits"])
def test_compressed_tiffs(tmp_path, compression):
    assert_array_equal(ll.read_image(saved(tmp_path, RGB, "a.tiff", compression=compression)), BGR)


def test_a_zstd_tiff_is_read_or_names_the_pillow_that_reads_it(tmp_path):
    content = (  # the values 0 to 11, as 2 × 2 RGB; Pillow before 12 cannot write it
        "SUkqAB4AAAAotS/9AGBhAAAAAQIDBAUGBwgJCgsACgAAAQMAAQAAAAIAAAABAQMAAQAAAAIAAAAC"
        "AQMAAwAAAJwAAAADAQMAAQAAAFDDAAAGAQMAAQAAAAIAAAARAQQAAQAAAAgAAAAVAQMAAQAAAAMA"
        "AAAWAQMAAQAAAAIAAAAXAQQAAQAAABUAAAAcAQMAAQAAAAEAAAAAAAAACAAIAAgA"
    )
    (path := tmp_path / "a.tiff").write_bytes(base64.b64decode(content))
    if int(Image.__version__.split(".")[0]) < 12:
        with pytest.raises(ll.PictureError, match="needs Pillow 12"):
            ll.read_image(path)
    else:
        assert_array_equal(ll.read_image(path), np.arange(12).reshape(2, 2, 3)[..., ::-1])


def test_real_photos_come_out_upright(data):
    upright, *others = (
        ll.image_to_vector(p, area=True) for p in sorted((data / "exif").glob("*.jpg"))
    )
    assert len(others) == 8
    assert max(gap(x, upright) for x in others) < 2


def test_pngsuite_agrees_with_pillow_to_one_level(data):
    paths = list((data / "pngsuite").glob("*.png"))
    assert len(paths) > 150
    for path in paths:
        with Image.open(path) as image:
            if image.mode == "I;16":  # Pillow's own conversion clips these
                values = np.asarray(image)
                clear = values == image.info.get("transparency")
                image = Image.fromarray(np.where(clear, 255, values >> 8).astype("u1"))
            on_white = Image.alpha_composite(
                Image.new("RGBA", image.size, "white"), image.convert("RGBA")
            )
        assert_allclose(
            ll.read_image(path), np.asarray(on_white, int)[..., 2::-1], atol=1, err_msg=path.name
        )


def test_area_crop_invert_and_reduced(tmp_path):
    column = np.zeros((8, 8), np.uint8)
    column[:, 0] = 255
    assert ll.image_to_vector(column, (2, 2), gray=True).tolist() == [0, 0, 0, 0]
    assert ll.image_to_vector(column, (2, 2), gray=True, area=True).tolist() == [64, 0, 64, 0]
    assert_array_equal(
        ll.image_to_vector(BGR, (48, 48), crop=True, invert=True), 255 - BGR[:, 8:56].ravel()
    )
    large = saved(tmp_path, cv2.resize(RGB, (1600, 1200)), "a.jpg")
    assert ll.read_image(large, at_least=100).shape == (150, 200, 3)
    assert gap(ll.image_to_vector(large, reduced=True), ll.image_to_vector(large)) < 2


@pytest.mark.parametrize("name", ["собака 犬.PNG", "really a png.jpg", os.fsdecode(b"\xe9.png")])
def test_any_path(tmp_path, monkeypatch, name):
    monkeypatch.setenv("HOME", str(tmp_path))
    saved(tmp_path, RGB, name, format="png")
    assert_array_equal(ll.read_image(f"~/{name}"), BGR)


@pytest.mark.parametrize("share", [0.02, 0.5, 0.9])
@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
@pytest.mark.parametrize("suffix", FORMATS)
def test_a_cut_file_is_an_error(tmp_path, rng, suffix, mode, share):
    noise = Image.fromarray(rng.integers(0, 256, (64, 64, 4), np.uint8))
    path = saved(tmp_path, noise.convert("RGB" if suffix == "jpg" else mode), f"cut.{suffix}")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ll.PictureError, match=rf"cut\.{suffix}: .* cut short"):
        ll.read_image(path)


def png_claiming(width, height):
    Image.new("L", (1, 1)).save(file := io.BytesIO(), "png")
    header = b"IHDR" + struct.pack(">II", width, height) + file.getvalue()[24:29]
    return (
        file.getvalue()[:12] + header + struct.pack(">I", zlib.crc32(header)) + file.getvalue()[33:]
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<!DOCTYPE html><html>", "web page, not a picture"),
        (b"\0\0\0\x18ftypheic\0\0\0\0", "HEIC.*Export it as JPEG"),
        (b"hello", "not a picture"),
        (png_claiming(30_000, 30_000), "over the limit of 250,000,000 pixels"),
    ],
)
def test_what_is_not_a_readable_picture_is_named(tmp_path, content, cause):
    (tmp_path / "dog.png").write_bytes(content)
    with pytest.raises(ll.PictureError, match=rf"dog\.png.*{cause}"):
        ll.image_to_vector(tmp_path / "dog.png")
    with pytest.raises(FileNotFoundError, match=r"cat\.png"):
        ll.image_to_vector(tmp_path / "cat.png")


def folder_of(root, names):
    """Flat pictures; the k-th has the value 10·k."""
    for k, name in enumerate(names):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (5, 5), 10 * k).save(root / name, "png")
    return root


def test_a_folder_as_people_have_it(tmp_path):
    kept = ["1/A.PNG", "10/b.jpeg", "10/nested/c.png", "2/no extension"]
    clutter = [
        "1/._A.PNG",
        "1/.DS_Store",
        "1/Thumbs.db",
        ".ipynb_checkpoints/x.png",
        "__MACOSX/1/a.png",
    ]
    root = folder_of(tmp_path, [*kept, *clutter, "loose.png"])
    (root / "2" / "notes.txt").write_text("notes")
    (root / "2" / "loop").symlink_to(root)
    photos = ll.datasets.load_image_folder(root, size=(2, 3))
    assert photos.paths == [root / name for name in kept]
    assert (photos.y.tolist(), photos.labels) == (["1", "10", "10", "2"], ["1", "10", "2"])
    assert (photos.X.shape, photos.X.dtype, photos.X[:, 0].tolist()) == (
        (4, 18),
        "u1",
        [0, 10, 20, 30],
    )
    assert {path.name for path in photos.skipped} == {"loose.png", "notes.txt"}


def test_unreadable_pictures_are_all_named_or_skipped(tmp_path):
    root = folder_of(tmp_path, ["a/0.png", "a/1.png", "b/2.heic", "c/3.png"])
    (root / "a/0.png").write_bytes(b"")
    (root / "b/2.heic").write_bytes(b"\0\0\0\x18ftypheic")
    with pytest.raises(ll.PictureError, match=r"(?s)2 of 4.*0\.png.*2\.heic"):
        ll.datasets.load_image_folder(root)
    with pytest.warns(UserWarning, match=r"not among the classes: \['b'\]"):
        photos = ll.datasets.load_image_folder(root, skip_unreadable=True)
    assert (photos.y.tolist(), photos.X[:, 0].tolist()) == (["a", "c"], [10, 30])
    assert [path.name for path in photos.paths] == ["1.png", "3.png"]
    assert [path.name for path in photos.skipped] == ["0.png", "2.heic", "b"]
    assert ll.LogisticRegression().fit(photos.X, photos.y).predict(root / "c/3.png") == "c"


def test_an_empty_class_folder_is_reported(tmp_path):
    root = folder_of(tmp_path, ["cat/0.png", "dog/1.png"])
    (root / "panda").mkdir()
    with pytest.warns(UserWarning, match="panda"):
        assert list(ll.datasets.load_image_folder(root).skipped) == [root / "panda"]


@pytest.mark.parametrize(
    ("names", "cause"),
    [(["0.png"], "Give each class"), (["train/a/0.png", "test/a/0.png"], "splits")],
)
def test_the_wrong_folder_is_explained(tmp_path, names, cause):
    with pytest.raises(ValueError, match=cause):
        ll.datasets.load_image_folder(folder_of(tmp_path, names))


def test_a_class_missing_from_the_test_folder_renumbers_nothing(tmp_path):
    train = ll.datasets.load_image_folder(
        folder_of(tmp_path / "x", ["a/0.png", "b/1.png", "c/2.png"]), (1, 1)
    )
    test = ll.datasets.load_image_folder(
        folder_of(tmp_path / "y", ["a/0.png", ".1.png", "c/2.png"]), (1, 1)
    )
    assert ll.LogisticRegression().fit(train.X, train.y).score(test.X, test.y) == 1


def test_a_pipeline_takes_paths_and_its_model_remembers_how(tmp_path):
    paths = sorted(folder_of(tmp_path, ["0.png", "1.png", "2.png", "3.png"]).iterdir())
    pipeline = make_pipeline(ll.ImageVectorizer((3, 2), gray=True, invert=True), ll.LinearSVM())
    assert pipeline.fit(paths, [*"aabb"]).predict(paths).tolist() == [*"aabb"]
    assert (pipeline[-1].predict(paths[0]), pipeline[-1].predict(Image.open(paths[3]))) == (
        "a",
        "b",
    )


def test_changed_pixels_forget_their_recipe():
    X = ll.images_to_matrix([BGR, 255 - BGR])
    scaled_in_place = X.astype(float)
    scaled_in_place /= 255
    for rows, remembered in [
        (X[[1, 0]], True),
        (X.astype("f4"), True),
        (X / 255, False),
        (X[:, ::-1], False),
        (scaled_in_place, False),
    ]:
        assert (ll.Perceptron().fit(rows, [0, 1]).scorer_.recipe is not None) == remembered


def scale_in_place(X):
    X[:] = X / 255


def invert_a_row(X):
    X[1] = 255 - X[1]


@pytest.mark.parametrize(
    "write",
    [
        scale_in_place,
        invert_a_row,
        StandardScaler(copy=False).fit_transform,
        lambda X: np.asarray(X).T.sort(axis=0),
        lambda X: np.copyto(X[:1], 0),
    ],
)
def test_whatever_writes_to_the_pixels_the_recipe_is_forgotten(tmp_path, write):
    paths = [saved(tmp_path, RGB, "a.png"), saved(tmp_path, RGB[::-1, ::-1] // 2, "b.png")]
    X = ll.images_to_matrix(paths).astype(float)
    assert ll.LogisticRegression().fit(X, [0, 1]).predict(paths).tolist() == [0, 1]
    write(X)
    model = ll.LogisticRegression().fit(X[::-1], [1, 0])
    assert model.score(X, [0, 1]) == 1
    with pytest.raises((ValueError, TypeError), match="images_to_matrix"):
        model.predict(paths)


@pytest.mark.parametrize("other", [{"invert": True}, {"size": (6, 4)}, {"crop": True}])
def test_pictures_read_another_way_are_refused(other):
    pictures = [BGR, 255 - BGR]
    model = ll.LogisticRegression().fit(ll.images_to_matrix(pictures, (4, 6)), [0, 1])
    X = ll.images_to_matrix(pictures, **{"size": (4, 6)} | other)
    for call in (model.score, model.partial_fit):
        with pytest.raises(ValueError, match=f"read with {next(iter(other))}=.* the model's with"):
            call(X, [0, 1])
    assert model.predict(np.asarray(X)).shape == (2,)
    assert model.score(ll.images_to_matrix(pictures, (4, 6), area=True), [0, 1]) == 1
