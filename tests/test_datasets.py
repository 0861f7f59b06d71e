import gzip
import struct
import tracemalloc
from urllib.error import URLError

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.svm import SVC

import linlearn as ll

IMAGES, LABELS = np.arange(24, dtype="u1").reshape(4, 2, 3), np.array([3, 1, 4, 1], "u1")


def idx(array, code=8):
    return struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape) + array.tobytes()


def write_set(folder, pattern, pack=bytes, test="t10k"):
    for part, rows in (("train", slice(3)), (test, slice(3, 4))):
        for content, array in (("images", IMAGES), ("labels", LABELS)):
            path = folder / pattern.format(part, content, array.ndim)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(pack(idx(array[rows])))
    return folder


@pytest.mark.parametrize(
    ("pattern", "pack", "test"),
    [
        ("{}-{}-idx{}-ubyte.gz", gzip.compress, "t10k"),
        ("{}-{}-idx{}-ubyte.gz", bytes, "t10k"),  # unpacked by the browser
        ("{}-{}.idx{}-ubyte", bytes, "t10k"),
        ("MNIST/raw/{}-{}-idx{}-ubyte", bytes, "t10k"),
        ("{0}-{1}-idx{2}-ubyte/{0}-{1}-idx{2}-ubyte", bytes, "t10k"),
        ("{}_{}_IDX{}_UBYTE (1).GZ", gzip.compress, "test"),
    ],
)
def test_mnist_under_its_common_spellings(tmp_path, pattern, pack, test):
    digits = ll.datasets.load_mnist(write_set(tmp_path, pattern, pack, test))
    assert_array_equal(digits.X, IMAGES.reshape(4, 6))
    assert (digits.size, [part.y.tolist() for part in digits.split()]) == ((3, 2), [[3, 1, 4], [1]])


def test_a_wrong_mnist_folder_is_explained(tmp_path):
    with pytest.raises(FileNotFoundError, match="no IDX files"):
        ll.datasets.load_mnist(tmp_path)
    for name in ("digits", "fashion"):
        write_set(tmp_path / name, "{}-{}-idx{}-ubyte")
    with pytest.raises(ValueError, match="more than one set"):
        ll.datasets.load_mnist(tmp_path)
    (labels := tmp_path / "digits" / "train-labels-idx1-ubyte").write_bytes(idx(LABELS))
    with pytest.raises(ValueError, match="do not belong together"):
        ll.datasets.load_mnist(labels.parent)
    labels.unlink()
    with pytest.raises(FileNotFoundError, match="train labels is missing"):
        ll.datasets.load_mnist(labels.parent)


def test_idx_is_big_endian(tmp_path):
    (tmp_path / "a").write_bytes(idx(np.array([1.5, -2], ">f4"), code=13))
    assert ll.datasets.read_idx(tmp_path / "a").tolist() == [1.5, -2]


@pytest.mark.slow
@settings(max_examples=400)
@given(
    st.sampled_from(["plain", "before zipping", "after zipping"]),
    st.integers(0, 999),
    st.integers(0, 255),
)
def test_damaged_idx_gives_a_clear_error_in_little_memory(tmp_path_factory, when, place, flip):
    def damage(content):
        k = place % (len(content) if when == "after zipping" or not flip else 16)
        return content[:k] + (bytes([content[k] ^ flip]) + content[k + 1 :] if flip else b"")

    content = idx(IMAGES) if when == "after zipping" else damage(idx(IMAGES))
    content = content if when == "plain" else gzip.compress(content, mtime=0)
    path = tmp_path_factory.getbasetemp() / "damaged.idx"
    path.write_bytes(damage(content) if when == "after zipping" else content)
    read = ll.datasets.read_idx
    tracemalloc.start()
    try:
        assert_array_equal(read(path), IMAGES)  # the damage was to a byte that does not matter
    except ValueError as error:
        assert "damaged.idx" in str(error) and "Download it again" in str(error)
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 5e6


def test_real_mnist(mnist):
    train, test = mnist
    assert (train.X.shape, test.X.shape, train.X.dtype) == ((60_000, 784), (10_000, 784), "u1")
    assert (train.y[:5].tolist(), test.y[:5].tolist()) == ([5, 0, 4, 1, 9], [7, 2, 1, 0, 4])
    assert train.X.mean() / 255 == pytest.approx(0.1307, abs=1e-4)


def test_without_a_folder_mnist_comes_from_openml(monkeypatch):
    def offline(*args, **options):
        raise URLError("no network")

    fetched = np.full((2, 784), 255.0), np.array(["5", "0"], object)
    monkeypatch.setattr("sklearn.datasets.fetch_openml", lambda *args, **options: fetched)
    digits = ll.datasets.load_mnist()
    assert (digits.X.dtype, digits.y.tolist()) == ("u1", [5, 0])
    monkeypatch.setattr("sklearn.datasets.fetch_openml", offline)
    with pytest.raises(ConnectionError, match=r"load_mnist\(folder\)"):
        ll.datasets.load_mnist()


def test_two_digits_split_evenly_in_one_line():
    train, test = ll.datasets.load_digits().only(3, 8).split()
    assert (len(train), len(test), np.sum(test.y == 3)) == (268, 89, 46)
    assert not {row.tobytes() for row in train.X} & {row.tobytes() for row in test.X}
    assert train.X.max() == 255
    with pytest.raises(ValueError, match="Choose among"):
        train.only("3")


@given(st.integers(2, 60), st.floats(0.05, 0.7), st.integers(0, 99))
def test_generated_points_keep_their_margin(n, margin, seed):
    points = ll.datasets.make_separable(n, margin, seed)
    widest = 1 / np.linalg.norm(SVC(kernel="linear", C=1e6, tol=1e-6).fit(points.X, points.y).coef_)
    assert widest >= margin - 1e-4
    noisy = ll.datasets.make_noisy(n, margin, 0.25, seed)
    clean, flipped = (d.y[np.argsort(d.X[:, 0])] for d in (points, noisy))
    assert np.sum(clean != flipped) == round(n / 4)


def test_fashion_mnists_classes_have_names(data, mnist):
    named, numbered = (
        ll.datasets.load_mnist(data / "fashion-mnist", names=x) for x in (True, False)
    )
    pairs = set(zip(numbered.y.tolist(), named.y.tolist()))
    assert len(pairs) == 10 and {(0, "T-shirt/top"), (5, "Sandal"), (9, "Ankle boot")} < pairs
    assert ll.plots.show_data(named)[0].get_title() == "Ankle boot"
    assert mnist[0].labels == [*range(10)]


@pytest.mark.parametrize(("margin", "seed"), [(0.0, 1), (0.6, 2)])
def test_xor_keeps_its_margin_and_follows_its_seed(margin, seed):
    points, again = (ll.datasets.make_xor(41, margin, seed) for _ in range(2))
    assert margin <= np.abs(points.X).min() < margin + 0.1 and np.abs(points.X).max() <= 1
    assert points.y.tolist() == [np.sign(a * b) for a, b in points.X]
    assert (points.X == again.X).all() and (points.X != ll.datasets.make_xor(41, margin).X).all()
