import pytest

from convertkit.storage import names


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://t0ken@host/a.ply?sig=1#x", "https://host/a.ply"),
        ("https://me:p@ss@host:8080/a@b.ply", "https://host:8080/a@b.ply"),
        ("https://me:pa/ss#word@host/a.ply", "https://host/a.ply"),
        ("https://host:8080/a@b.ply", "https://host:8080/a@b.ply"),
        ("https://host?to=a@b", "https://host"),
        ("sftp://t0ken@host/f?.ply", "sftp://host/f?.ply"),
        ("abfs://box@me.dfs.core.windows.net/a.ply", "abfs://box@me.dfs.core.windows.net/a.ply"),
        ("az://box/a.ply?sv=1&sig=2", "az://box/a.ply"),
        ("zip://a.ply::https://me:pw@host/a.zip?sig=2", "zip://a.ply::https://host/a.zip"),
        ("me@home/a?.ply", "me@home/a?.ply"),
    ],
)
def test_what_is_shown_of_a_location(url, shown):
    assert names.shown(url) == shown


def test_every_url_in_a_message_loses_its_secrets():
    text = "unknown: --x=https://me:it's@host/a?sig=1 's3://key:pw@box/b'; is it a file?"
    assert names.without_secrets(text) == "unknown: --x=https://host/a 's3://box/b'; is it a file?"


@pytest.mark.parametrize("name", ["CON", "aux.ply", "com1.tar.gz", "a:b.ply", "a?", "a.", "a "])
def test_names_that_windows_reserves(name):
    assert names.RESERVED_ON_WINDOWS.search(name)
    assert not names.RESERVED_ON_WINDOWS.search(names.safe_on_windows(name))


@pytest.mark.parametrize("name", ["..", "console.ply", "com10", ".hidden", "a b.ply", "f%d.ply"])
def test_names_that_windows_allows(name):
    assert not names.RESERVED_ON_WINDOWS.search(name)


@pytest.mark.parametrize(("system", "same"), [("linux", False), ("darwin", True), ("win32", True)])
def test_letter_case_and_accents_tell_files_apart_on_linux_only(system, same, monkeypatch):
    monkeypatch.setattr(names.sys, "platform", system)
    assert (names.as_disks_compare("A.PLY") == names.as_disks_compare("a.ply")) is same
    assert (names.as_disks_compare("\u00e9") == names.as_disks_compare("e\u0301")) is same
    assert names.as_disks_compare("s3://b/A") != names.as_disks_compare("s3://b/a")
