"""What `reassess caseload --out` may replace, and what a failure leaves."""

import errno
import os
import shutil

import pytest

from case_files import written_pages
from marked import contents
from reassess_reports.pages import Group, Pages
from reassess_reports.pages.folder import write_caseloads
from reassess_schema.errors import InputError

pytestmark = pytest.mark.xdist_group("pages")


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    return written_pages(tmp_path_factory.getbasetemp())


@pytest.fixture
def out(pages, tmp_path):
    chosen = [pages.caseload(Group.OFFICER, name) for name in ("Ames", "Officer 1")]
    write_caseloads(pages, chosen, tmp_path / "drive", "/north/study.toml")
    return tmp_path / "drive"


def test_another_study_of_the_same_title_is_refused_until_the_folder_is_made_over(pages, out):
    before, ames = contents(out), [pages.caseload(Group.OFFICER, "Ames")]
    with pytest.raises(InputError, match=r"holds the pages of “/north/study\.toml”"):
        write_caseloads(pages, ames, out, "/south/study.toml")
    assert contents(out) == before
    marker = out / ".reassess-caseloads"
    marker.write_text(marker.read_text().replace("north", "south"), "utf-8-sig", newline="\r\n")
    write_caseloads(pages, ames, out, "/south/study.toml")


def test_a_users_copy_of_a_folder_stays(pages, out):
    copy = shutil.copytree(out / "Officer Ames", out / "Officer Ames - Copy")
    before = contents(copy)
    write_caseloads(pages, [], out, "/north/study.toml")
    assert contents(copy) == before


def test_a_full_disk_leaves_the_earlier_pages_whole(pages, out, tmp_path, monkeypatch):
    later = shutil.copytree(pages.run.folder, tmp_path / "later")
    with (later / "restricted/input.json").open("a") as stream:
        stream.write("\n")  # as in any other run, each person's page then has another name
    before, room, real = (contents(out), {*out.rglob("*")}), iter(range(30)), os.fdopen

    def filling(descriptor, *arguments, **options):
        if next(room, None) is None:
            os.close(descriptor)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return real(descriptor, *arguments, **options)

    monkeypatch.setattr(os, "fdopen", filling)
    with pytest.raises(InputError, match="No space left"):
        write_caseloads(Pages.open(later), [], out, "/north/study.toml")
    assert (contents(out), {*out.rglob("*")}) == before
