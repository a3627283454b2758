"""Reading and writing object stores, against an S3-compatible server on loopback."""

import itertools
from contextlib import ExitStack

import fsspec
import pytest
from fsspec.registry import known_implementations

import convertkit
from convertkit import InputError, MissingExtraError, OutputError
from convertkit.storage.names import INTERRUPTED, staging_name
from convertkit.storage.opening import open_output, open_source
from convertkit.storage.output import commit_together
from convertkit.storage.remote import store_swap
from convertkit.storage.remote.store_swap import Journal, StoreSwap
from tests.storage.folders import clip, contents
from tests.storage.s3 import new_bucket, s3_server, stored
from tests.support.clouds import assert_identical, random_cloud

CLOUD = random_cloud(300)


@pytest.fixture(scope="module")
def s3():
    with s3_server() as system:
        yield system


@pytest.fixture
def bucket(s3):
    return new_bucket(s3)


def test_a_file_is_the_same_as_on_disk(s3, bucket, tmp_path):
    report = convertkit.write(CLOUD, f"{bucket}/deep/a b.ply", verify=True)
    convertkit.write(CLOUD, tmp_path / "deep" / "a b.ply")
    assert report.output["files"] == [f"{bucket}/deep/a b.ply"]
    assert stored(s3, bucket) == contents(tmp_path)
    source = open_source(f"{bucket}/deep/a b.ply")
    assert source.read(5000, 100) == contents(tmp_path)["deep/a b.ply"][5000:5100]
    assert_identical(convertkit.read(source), CLOUD)


def test_an_object_is_replaced_only_by_force(bucket):
    url = f"{bucket}/a.ply"
    convertkit.write(CLOUD, url)
    with pytest.raises(OutputError, match="add --force"):
        convertkit.write(random_cloud(5), url)
    convertkit.convert(url, url, sh_degree=0, force=True)
    assert convertkit.info(url)["sh_degree"] == 0


def test_frames_by_index_folder_and_glob(s3, bucket, tmp_path):
    convertkit.write(clip(3, seed=1), f"{bucket}/clip/f%d.ply")
    convertkit.write(clip(2), f"{bucket}/clip/f%d.ply", force=True)
    convertkit.write(clip(2), tmp_path / "clip" / "f%d.ply")
    assert stored(s3, bucket) == contents(tmp_path)
    for path in ("clip", "clip/", "clip/frames.json", "clip/*.ply", "**/f?.ply"):
        sequence = convertkit.read(f"{bucket}/{path}")
        assert len(sequence) == 2
        assert_identical(sequence[1], clip(2)[1])


def test_what_is_missing_is_named(s3, bucket):
    with pytest.raises(InputError, match=f"{bucket}/a.ply: cannot be read: No such file"):
        convertkit.read(f"{bucket}/a.ply")
    with pytest.raises(InputError, match="no file matches"):
        convertkit.read(f"{bucket}/*.ply")
    with pytest.raises(OutputError, match="bucket does not exist"):
        convertkit.write(CLOUD, f"{bucket}-absent/a.ply")
    assert not s3.exists(f"{bucket}-absent")


def test_a_scheme_without_a_driver(monkeypatch):
    with pytest.raises(InputError, match="Protocol not known: nothing"):
        convertkit.read("nothing://a.ply")
    driver = {"class": "absent_package.FileSystem", "err": "Install absent_package"}
    monkeypatch.setitem(known_implementations, "absent", driver)
    with pytest.raises(MissingExtraError, match="Install absent_package"):
        convertkit.read("absent://a.ply")


def test_a_file_system_with_real_folders(tmp_path):
    convertkit.write(clip(2), f"local://{tmp_path}/url/deep/f%d.ply")
    convertkit.write(clip(2), tmp_path / "path" / "deep" / "f%d.ply")
    assert contents(tmp_path / "url") == contents(tmp_path / "path")


def test_a_failure_at_any_step_leaves_the_old_output_or_the_new(s3, bucket, monkeypatch):
    monkeypatch.setattr(store_swap, "LEASE_SECONDS", 0)
    target, system = f"{bucket}/f%d.ply", fsspec.filesystem("s3")
    convertkit.write(clip(2, seed=1), target)
    old, outcomes = stored(s3, bucket), []
    convertkit.write(clip(1), target, force=True)
    new = stored(s3, bucket)
    convertkit.write(clip(2, seed=1), target, force=True)

    def failing(call, calls, step):
        def maybe(*arguments, **keywords):
            if next(calls) == step:
                raise ConnectionResetError(104, "Connection reset by peer")
            return call(*arguments, **keywords)

        return maybe

    for step in itertools.count():
        calls = itertools.count()
        with monkeypatch.context() as patch:
            for name in ("put_file", "pipe_file", "rm_file", "cp_file"):
                patch.setattr(system, name, failing(getattr(system, name), calls, step))
            try:
                convertkit.write(clip(1), target, force=True)
                break
            except OutputError as error:
                assert "Connection reset" in str(error)
        if stored(s3, bucket) == old:
            outcomes.append("old")
            continue
        outcomes.append("new")
        if stored(s3, bucket)["frames.json"] == INTERRUPTED:
            assert len(convertkit.read(bucket)) == 1
        else:
            with open_output(target, force=True):
                pass
        assert stored(s3, bucket) == new
        convertkit.write(clip(2, seed=1), target, force=True)
    assert outcomes == ["old"] * 3 + ["new"] * 5


def test_of_two_writers_that_overlap_the_first_to_finish_wins(s3, bucket):
    convertkit.write(clip(1), f"{bucket}/f%d.ply")
    with open_output(f"{bucket}/frames.json", force=True) as slower:
        slower.sink.write(b"{}")
        slower.sink.sibling("f0.ply").write(b"slower")
        convertkit.write(clip(2, seed=1), f"{bucket}/f%d.ply", force=True)
        winner = stored(s3, bucket)
        with pytest.raises(OutputError, match="another run"):
            slower.commit()
    assert stored(s3, bucket) == winner


def test_the_uploads_of_a_killed_run_are_cleared(s3, bucket):
    s3.pipe_file(f"{bucket}/{staging_name('f%d.ply')}/0123abcd/f0.ply", b"half")
    convertkit.write(clip(1), f"{bucket}/f%d.ply")
    assert stored(s3, bucket).keys() == {"f0.ply", "frames.json"}


def test_the_journal_is_a_lock(s3, bucket):
    swap, journal = StoreSwap(s3, bucket), Journal("uploads", [], [], [])
    assert [swap.begin(journal), swap.begin(journal)] == [True, False]


def test_a_missing_key_that_the_store_answers_with_403_is_absent(bucket, monkeypatch):
    convertkit.write(CLOUD, f"{bucket}/a.ply")
    system = fsspec.filesystem("s3")
    info = system.info

    def without_the_right_to_list(path):
        try:
            return info(path)
        except FileNotFoundError:
            raise PermissionError("Forbidden") from None

    monkeypatch.setattr(system, "info", without_the_right_to_list)
    assert not open_source(f"{bucket}/a.ply").sibling("b.ply").exists()
    with pytest.raises(InputError, match="access is denied, or there is no such file"):
        convertkit.read(f"{bucket}/b.ply")


def test_a_download_obeys_the_limit(bucket):
    convertkit.write(CLOUD, f"{bucket}/a.ply")
    with pytest.raises(convertkit.LimitError, match="--limit decompressed-bytes="):
        convertkit.read(f"{bucket}/a.ply", limits=convertkit.Limits(decompressed_bytes=50_000))


def test_a_failed_upload_leaves_the_other_outputs_of_the_job_as_they_were(s3, bucket, tmp_path):
    targets = [tmp_path / "a", f"{bucket}/a", f"{bucket}-absent/a"]
    with pytest.raises(OutputError, match="bucket does not exist"), ExitStack() as stack:
        outputs = [stack.enter_context(open_output(each, force=False)) for each in targets]
        for output in outputs:
            output.sink.write(b"new")
        commit_together(outputs)
    assert contents(tmp_path) == stored(s3, bucket) == {}
