"""What must hold of every page in a browser. Loading is slow, so each loads once."""

import re
from urllib.parse import urljoin

import pytest

from tests.book.live.reader import CHAPTER, PATIENCE, no_way_out
from tests.conftest import optional_import

PHONE = 375
INDEX = "search/search_index.json"
SEARCH_INDEX = f"""new URL(  // as Material finds it, once search opens
  "{INDEX}", new URL(JSON.parse(__config.textContent).base, location)).href"""
OVERFLOW = """async () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
  const root = document.documentElement;
  root.offsetWidth;  // lays the page out, which starts the fonts loading
  await document.fonts.ready;
  return root.scrollWidth - root.clientWidth;
}"""
# A listing has thousands of spans in a few styles, and axe is slow to judge contrast.
# So it judges the longest text of each colour, size and stack of backgrounds.
AUDIT = """async (only) => {
  for (const details of document.querySelectorAll("details")) details.open = true;
  // What was folded is laid out, asks for its fonts, and is then marked if it scrolls.
  const frame = () => new Promise(requestAnimationFrame);
  await frame().then(frame).then(() => document.fonts.ready).then(frame).then(frame);
  const longest = new Map();
  (function visit(element, behind) {
    const style = getComputedStyle(element);
    if (style.display == "none") return;
    const layer = [style.backgroundColor, style.backgroundImage, style.opacity].join();
    if (layer != "rgba(0, 0, 0, 0),none,1") behind += layer;
    const { color, fontSize, fontWeight, visibility } = style;
    const look = [behind, element.tagName, color, fontSize, fontWeight, visibility];
    const texts = [...element.childNodes].filter((node) => node instanceof Text);
    const length = texts.map((text) => text.data.trim()).join("").length;
    if (length > (longest.get(look.join())?.length ?? 0))
      longest.set(look.join(), { element, length });
    for (const child of element.children) visit(child, behind);
  })(document.body, "");
  for (const { element } of longest.values()) element.dataset.sample = "";
  // No rule has anything more to ask of the other tokens, so they become plain text.
  for (const code of document.querySelectorAll("pre > code")) {
    for (const token of code.querySelectorAll("span"))
      if (token.getAttributeNames().join() == "class" && !token.firstElementChild)
        token.replaceWith(token.textContent);
    code.normalize();
  }
  // Nor of a picture's plain shapes, which are most of a page.
  const isPlain = (part) => !/aria-|role|tabindex/.test(part.getAttributeNames());
  for (const part of [...document.querySelectorAll("svg :not(a)")].reverse())
    if (isPlain(part) && !part.firstElementChild && !part.textContent.trim())
      part.remove();
  axe.configure({ rules: [{ id: "color-contrast", selector: "[data-sample]" }] });
  const rules = { region: { enabled: false } };  // slow, and never serious
  const result = await axe.run({ ...only, rules, resultTypes: ["violations"] });
  return result.violations
    .filter((fault) => ["serious", "critical"].includes(fault.impact))
    .map((fault) => [fault.id, fault.nodes.map((node) => node.html.slice(0, 120))]);
}"""
LOOKS = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]


@pytest.fixture
def axe():
    return optional_import("axe_playwright_python.sync_playwright").Axe().axe_script


def watch(page, site_url, report):
    """Report each script's error, missing file and request to another site."""

    def asked(request):
        if not request.url.startswith(site_url):
            report(f"{page.url} asked for {request.url}")

    page.context.on("request", asked)
    page.on("response", lambda r: r.status < 400 or report(f"missing {r.url}"))
    page.on("pageerror", lambda error: report(f"{page.url}: {error}"))


def test_an_error_a_missing_file_and_another_site_are_each_seen(page, site_url):
    faults, other = [], urljoin(site_url, "/other-site/")
    watch(page, site_url, faults.append)
    page.goto(f"{site_url}404.html")
    for address in other, f"{site_url}gone":
        page.evaluate("url => fetch(url).then(() => {})", address)
    with page.expect_event("pageerror"):
        page.evaluate("setTimeout(() => { throw Error('broken'); })")
    for words in f"asked for {other}", f"missing {site_url}gone", "broken":
        assert words in "\n".join(faults)


def test_one_faint_word_among_many_like_it_is_found(page, axe):
    words = '<span style="color: #555">a longer phrase</span>' * 20
    faint = '<b style="background: #666"><span style="color: #555">faint</span></b>'
    page.set_content(f"<p>{words}{faint}{words}</p>")
    page.evaluate(axe)
    assert dict(page.evaluate(AUDIT, {"runOnly": LOOKS})) == {
        "color-contrast": ['<span style="color: #555" data-sample="">faint</span>']
    }


def test_one_faint_token_in_a_listing_is_found(page, axe):
    style = "<style>.plain { color: #555 } .faint { color: #ccc }</style>"
    tokens = '<span class="plain">a_long_name</span> ' * 5
    page.set_content(f'{style}<pre><code>{tokens}<span class="faint">faint</span>')
    page.evaluate(axe)
    assert dict(page.evaluate(AUDIT, {"runOnly": LOOKS})) == {
        "color-contrast": ['<span class="faint" data-sample="">faint</span>']
    }


def test_a_fault_inside_a_picture_is_found(page, axe):
    page.set_content('<svg><g><circle r="9" aria-lable="x"/></g><circle r="9"/></svg>')
    page.evaluate(axe)
    assert dict(page.evaluate(AUDIT, {"runOnly": ["aria-valid-attr"]})) == {
        "aria-valid-attr": ['<circle r="9" aria-lable="x"></circle>']
    }


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", PHONE)])
def test_every_page_fits_a_phone_loads_from_the_site_alone_and_passes_axe(
    browser, axe, site_url, built_site, scheme, width
):
    paths = [p.relative_to(built_site).as_posix() for p in built_site.rglob("*.html")]
    assert f"zh/{CHAPTER}index.html" in paths
    # The editions share their markup, so each page is judged in both looks, once
    # in each language. Two pages are judged in all four ways.
    paths = [
        path
        for path in sorted(set(paths) - {"404.html"})
        if path.startswith("zh/") == (scheme == "dark")
        or re.match(r"(zh/)?(index|chapters/09)", path)
    ]
    faults = []
    with browser.new_context(
        color_scheme=scheme, reduced_motion="reduce", proxy=no_way_out(site_url)
    ) as context:
        context.set_default_timeout(PATIENCE)
        context.add_init_script(axe)
        page = context.new_page()
        watch(page, site_url, faults.append)
        for path in paths:
            page.set_viewport_size({"width": PHONE, "height": 800})
            page.goto(site_url + path.removesuffix("index.html"))
            if extra := page.evaluate(OVERFLOW):
                faults.append(f"{path} is {extra} px too wide")
            edition = "zh/" * path.startswith("zh/")
            if page.evaluate(SEARCH_INDEX) != f"{site_url}{edition}{INDEX}":
                faults.append(f"{path} would not find its search index")
            page.set_viewport_size({"width": width, "height": 800})
            if found := dict(page.evaluate(AUDIT)):
                faults.append(f"{path}: {found}")
    assert not faults, "\n".join(faults)


def test_the_page_for_a_wrong_address_passes_axe(page, axe, site_url):
    """It is left out above: to find the site's root, it asks for missing files."""
    page.goto(f"{site_url}404.html")
    page.evaluate(axe)
    assert page.evaluate(AUDIT) == []
