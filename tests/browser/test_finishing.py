"""Progress, the random check, bursts, dates, and handing a search on."""

import shutil

from playwright.sync_api import expect

from lcbir import Collection
from tests.browser.board import Board
from tests.helpers import dated, discs, paint_folder, painting


def opened(page, server, name):
    page.goto(f"{server.url}/?collection={name}&search=discs")
    board = Board(page)
    board.tiles.first.wait_for()
    return board


def made(folder):
    collection = Collection.named("own", "classic")
    collection.add(folder)
    return collection, discs(collection, folder)


def finish_page(board):
    for name in board.names():
        if "disc" in name:
            board.mark(name)
    board.page.get_by_role("button", name="The rest of this page").click()


def test_the_page_never_looks_done_and_a_check_bounds_what_is_left(server, page, tmp_path):
    folder = paint_folder(tmp_path / "photos", 15)
    for seed in range(100, 300):
        painting(seed).save(folder / f"{seed}.png")
    _, search = made(folder)
    board, hint, facts = opened(page, server, "own"), page.locator(".hint"), page.locator(".facts")
    finish_page(board)
    expect(facts).to_contain_text("5 foundlast pages: 2")
    for advice in ("Go on while pages still pay", "no find in 36 looks"):
        board.press("Re-rank")
        expect(hint).to_contain_text(advice)
        finish_page(board)
    expect(hint).to_contain_text("does not prove the end")
    page.reload()
    expect(facts).to_contain_text("last pages: 2, 0, 0")

    board.press("Check what is left")
    verdict, other = page.locator(".verdict"), board.another_tab()
    other.press("Check what is left")
    assert other.names() == board.names()
    page.bring_to_front()
    expect(verdict).to_contain_text("72 drawn at random from 103 unmarked photos")
    finish_page(board)
    expect(verdict).to_contain_text("36 to go")
    board.press("Next")
    board.mark(board.names()[0])
    finish_page(board)
    expect(verdict).to_contain_text("You found 1 in 72")
    expect(verdict).to_be_in_viewport()
    expect(verdict).to_contain_text("at most 3 of the other 31")
    assert sum(mark.relevant for mark in search.marks()) == 6
    board.press("Re-rank")
    expect(facts).to_contain_text("last pages: 2, 0, 0, 0, 1")


def test_paging_past_matches_leaves_their_count_in_sight(server, page, tmp_path):
    made(paint_folder(tmp_path / "photos", 120))
    board, hint = opened(page, server, "own"), page.locator(".hint")
    expect(hint).to_contain_text("matches among")
    count = hint.text_content().split(".")[0]
    board.press("Next")
    board.press("Next")
    expect(hint).to_contain_text(f"{count}. No find in the last 72 looks")


def test_a_burst_is_one_tile_that_opens_and_is_marked_at_once(trap, trap_folder, server, page):
    discs(trap, trap_folder)
    board = opened(page, server, "trap")
    expect(board.tiles).to_have_count(28)
    expect(board.tile("animal.jpg")).to_be_visible()
    page.locator(".stacked .no").click()
    board.expect_marks(3, 200)
    board.button("Undo").click()
    board.expect_marks(3, 1)
    board.button("199 alike").click()
    expect(board.tiles).to_have_count(226)
    page.keyboard.press("y")
    board.expect_marks(4, 1)
    page.keyboard.press("b")
    expect(board.button("199 alike, 1 marked")).to_be_visible()


def test_dates_narrow_and_sort_the_page_and_its_export(server, page, tmp_path):
    folder = paint_folder(tmp_path / "photos", 12)
    for seed, day in enumerate([20, 5, 28, 12], 50):
        (folder / f"{day}.jpg").write_bytes(
            dated(painting(seed, True), f"2024:05:{day:02} 10:00:00")
        )
    made(folder)
    board = opened(page, server, "own")
    with board.options():
        with board.redrawn():
            page.get_by_text("By date").click()
        with board.redrawn():
            board.type_date("Taken up to", "2024-05-20")
    expect(page.locator(".filter")).to_contain_text("taken up to 2024-05-20")
    assert board.names() == ["5.jpg", "12.jpg", "20.jpg"]
    board.button("Export").click()
    assert board.downloaded_names() == board.names()


def test_keywords_are_written_only_after_asking(server, page, tmp_path):
    made(folder := paint_folder(tmp_path / "photos", 12))
    board = opened(page, server, "own")
    board.button("Export").click()
    page.get_by_text("Keywords for a photo manager").click()
    expect(page.get_by_text("beside each of 3 photos")).to_be_visible()
    assert not list(folder.glob("*.xmp"))
    board.button("Write the keywords").click()
    expect(page.get_by_text("3 photos tagged")).to_be_visible()
    assert len(list(folder.glob("*.xmp"))) == 3


def test_a_search_is_copied_saved_and_loaded_and_a_list_imported(paintings, server, page, tmp_path):
    made(paint_folder(tmp_path / "photos", 9))
    board = opened(page, server, "own")
    board.button("Export").click()
    page.get_by_text("To a colleague").click()
    shutil.copy(board.download(), tmp_path / "discs.lcbir")
    board.button("Export something else").click()
    page.get_by_text("To another collection").click()
    board.button("Copy the search").click()
    board.button("Open it").click()
    expect(board.tiles).to_have_count(26)

    (tmp_path / "list.txt").write_text("009-disc.png\nnone.png\n")
    for file, said in (("discs.lcbir", "is loaded"), ("list.txt", "none.png: it is not in")):
        board.button("Options").click()
        board.button("Import marks or a search").click()
        page.get_by_role("dialog").locator("input[type=file]").first.set_input_files(
            tmp_path / file
        )
        expect(page.get_by_text(said)).to_be_visible()
    board.expect_marks(4, 1)
    assert [len(paintings.search(name).marks()) for name in ("discs", "discs (2)")] == [4, 5]


def test_a_photo_a_folder_and_the_missing_ones_are_removed(server, page, tmp_path):
    paint_folder(tmp_path / "photos" / "old", 3, first=20)
    collection, _ = made(folder := paint_folder(tmp_path / "photos", 12))
    (folder / "002.png").unlink()
    board = opened(page, server, "own")
    board.tile("009-disc.png").locator("img").click()
    page.once("dialog", lambda question: question.accept())
    board.press("Remove from the collection")
    expect(board.tiles).to_have_count(10)
    page.get_by_role("link", name="Collections").click()
    page.get_by_text("Remove photos", exact=True).click()
    board.button("Remove 1 missing photo").click()
    board.button("Remove them").click()
    expect(page.get_by_text("Removed 1 photo")).to_be_visible()
    board.select("A folder, upload or zip", str(folder / "old"))
    board.button("Remove its photos").click()
    page.get_by_role("dialog").get_by_role("button", name="Remove the folder").click()
    expect(page.get_by_text("and with it 3 photos")).to_be_visible()
    assert (len(collection), len(list(folder.rglob("*.png")))) == (10, 14)
