"""The pages at a phone's, a tablet's and a laptop's width, in both themes."""

import pytest
from playwright.sync_api import expect

from tests.browser.helpers import WORDS_FIELD

# Lists the text that is cut off or lies beyond the window's side, and that of too little contrast.
# Text on photos and disabled controls is left out.
FIND_FAULTS = """() => {
    const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    const paint = (colour, opacity = 1) => {
        Object.assign(pen, { fillStyle: colour, globalAlpha: opacity }).fillRect(0, 0, 1, 1);
        const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(n => n / 255)
            .map(n => n <= 0.04045 ? n / 12.92 : ((n + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const listAll = root => [...root.querySelectorAll("*")]
        .flatMap(node => [node, ...(node.shadowRoot ? listAll(node.shadowRoot) : [])]);
    const listChain = node =>
        node ? [...listChain(node.parentElement ?? node.getRootNode().host), node] : [];
    return listAll(document.body).flatMap(node => {
        const ownText = [...node.childNodes].filter(child => child.nodeType === Node.TEXT_NODE);
        const text = node.placeholder || ownText.map(child => child.data).join("").trim();
        const box = node.getBoundingClientRect();
        const isShown = node.checkVisibility({ opacityProperty: true, visibilityProperty: true });
        const isExempt = node.closest(".tile, :disabled, [data-testid=stIconMaterial]");
        if (!text || !isShown || isExempt || box.width < 2 || box.right < 0) return [];
        const style = getComputedStyle(node, node.placeholder ? "::placeholder" : null);
        let opacity = node.placeholder ? style.opacity : 1, behind = paint("white");
        for (const each of listChain(node).map(link => getComputedStyle(link))) {
            behind = paint(each.backgroundColor);
            opacity *= each.opacity;
        }
        const ratio = paint(style.color, opacity) / behind;
        const isCut = node.matches(".hint, .audit-result") && node.scrollWidth > node.clientWidth;
        return [
            Math.max(ratio, 1 / ratio) < 4.5 && `faint (${ratio.toFixed(2)}): ${text}`,
            (isCut || box.right > innerWidth + 1) && !node.closest(".filter") && `cut: ${text}`,
        ].filter(Boolean);
    });
}"""


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_all_text_fits_and_can_be_read(server, open_window, worded, theme):
    def check(name):
        for width in (390, 820, 1280, 1440):
            tab.page.set_viewport_size({"width": width, "height": 850})
            tab.page.mouse.move(0, 0)
            tab.page.wait_for_timeout(500)  # for Streamlit's transitions
            tab.save_screenshot(f"looks {name} {theme} {width:04}")
            faults.extend(f"{name} {width} {fault}" for fault in tab.page.evaluate(FIND_FAULTS))
            if field.count():
                assert field.bounding_box()["width"] > 220

    faults = []
    tab = open_window(color_scheme=theme)
    field = tab.page.get_by_label(WORDS_FIELD)
    tab.hold_requests("objects")  # finding them would only slow the test
    tab.open(server.url)
    check("browse")
    tab.type_words("a dome on a tall building in the evening")
    tab.mark(tab.list_names()[0])
    tab.filter_by_name("photo_0")
    check("results")
    with tab.options("Advanced"):
        check("options")
    tab.press("Check what is left")
    check("audit")
    tab.follow_link("Collections")
    expect(tab.button("Rename collection")).to_be_visible()
    check("collections")
    assert not faults, "\n".join(faults)
