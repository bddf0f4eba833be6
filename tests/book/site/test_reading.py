"""The built book in a browser, served under a sub-path."""

import pytest

from tests.book.site.books import gzipped_sizes

CHAPTER = "chapters/09-backpropagation/"
# The lowest contrast of any text against the backgrounds behind it, by WCAG's formula.
LOWEST_CONTRAST = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d");
  const luminance = (layers) => {
    for (const colour of layers) {
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
    }
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((v) =>
      v <= 10 ? v / 255 / 12.92 : ((v / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  for (const details of document.querySelectorAll("details")) details.open = true;
  let lowest = [21, ""];
  for (const element of document.querySelectorAll("body *:not(svg *, :disabled)")) {
    const text = [...element.childNodes].some((n) => n.nodeType == 3 && n.data.trim());
    if (!text || !element.checkVisibility({ opacityProperty: true })) continue;
    const behind = [];
    for (let e = element; e; e = e.parentElement)
      behind.unshift(getComputedStyle(e).backgroundColor);
    const back = luminance(["white", ...behind]);
    const front = luminance([getComputedStyle(element).color]);
    const ratio = Math.max(back / front, front / back);
    if (ratio < lowest[0]) lowest = [ratio, element.outerHTML.slice(0, 200)];
  }
  return lowest;
}"""


def test_no_page_is_over_500_kb_gzipped(built_site):
    sizes = gzipped_sizes(built_site)
    assert sizes
    assert {page: size for page, size in sizes.items() if size > 500_000} == {}


@pytest.mark.parametrize("path", ["", CHAPTER, "reference/autodiff/"])
def test_the_language_switch_stays_on_the_page(page, site_url, path):
    page.goto(site_url + path)
    for name, code, folder in [("中文", "zh", "zh/"), ("English", "en", "")]:
        page.locator("header").get_by_role("link", name=name, exact=True).click()
        page.wait_for_url(site_url + folder + path)
        assert page.get_attribute("html", "lang") == code


@pytest.mark.parametrize(("path", "width"), [(CHAPTER, 1280), ("pytorch/", 390)])
def test_the_language_switch_keeps_the_place(page, site_url, path, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(site_url + path)
    headings = page.locator("article h2")
    start, end = (headings.nth(i).bounding_box()["y"] for i in (1, 2))
    page.mouse.move(width / 2, 400)  # over the text: the navigation scrolls by itself
    page.mouse.wheel(0, (start + end) / 2 - 80)
    halfway = """() => {
      const [, start, end] = [...document.querySelectorAll("article h2")].map(
        (heading) => heading.getBoundingClientRect().top - 80);
      return Math.abs(start / (start - end) - 0.5) < 0.15;
    }"""
    page.wait_for_function(halfway)
    for folder in ("zh/", ""):
        page.click(".nn-language")
        page.wait_for_url(f"{site_url}{folder}{path}#*")
        page.wait_for_function(halfway)
        anchor = page.evaluate("decodeURIComponent(location.hash)")
        assert page.locator(f"article :is(h2, h3)[id='{anchor[1:]}']").count() == 1


@pytest.mark.parametrize(
    ("home", "lack", "words"),
    [
        ("", "CSS.supports = (feature) => !feature.includes(':has')", "too old"),
        (
            "zh/",
            "Element.prototype.getBoundingClientRect = () => new DOMRect()",
            "太旧",
        ),
    ],
    ids=["no :has()", "MathML not laid out"],
)
def test_only_a_browser_that_lacks_a_feature_is_told(page, site_url, home, lack, words):
    page.goto(site_url + home)
    assert page.locator(".nn-too-old").count() == 0
    page.add_init_script(lack)
    page.reload()
    assert words in page.inner_text(".nn-too-old")


def test_the_navigation_stays_in_its_language(page, site_url):
    page.goto(f"{site_url}zh/{CHAPTER}")
    links = page.locator(".md-nav a, .md-footer__link, .md-logo")
    for url in links.evaluate_all("links => links.map(link => link.href)"):
        assert url.rstrip("/").startswith(f"{site_url}zh")
    assert page.locator(".md-footer__link").count() == 2
    title = page.inner_text("h1").rstrip("#")
    assert page.inner_text(".md-nav--primary a.md-nav__link--active").strip() == title


def test_a_wrong_address_leads_home_in_both_languages(page, site_url):
    assert page.goto(f"{site_url}zh/no/such/page/").status == 404
    page.wait_for_function("home => document.links[0].href == home", arg=site_url)
    page.get_by_role("link", name="的背后").click()
    page.wait_for_url(f"{site_url}zh/")


def test_the_maths_font_loads_and_its_licence_is_served(page, site_url):
    page.goto(site_url + CHAPTER)
    assert page.evaluate("""document.fonts.load('1em "STIX Two Math"')""")
    licence = page.request.get(f"{site_url}assets/fonts/OFL.txt").text()
    assert "The STIX Fonts Project Authors" in licence
    assert "PERMISSION & CONDITIONS" in licence


def test_the_toggle_switches_to_dark(page, site_url):
    page.goto(f"{site_url}zh/")
    page.get_by_title("切换到深色模式").click()
    assert page.get_attribute("body", "data-md-color-scheme") == "slate"
    scroll_bars = "getComputedStyle(document.documentElement).colorScheme"
    assert page.evaluate(scroll_bars) == "dark"


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("path", [CHAPTER, "reference/autodiff/"])
def test_text_has_the_contrast_that_wcag_aa_asks(page, site_url, scheme, path):
    page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
    page.goto(site_url + path)
    ratio, element = page.evaluate(LOWEST_CONTRAST)
    assert ratio >= 4.5, element


@pytest.mark.parametrize("home", ["", "zh/"])
def test_the_first_screen_shows_a_live_derivation(page, site_url, home):
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(site_url + home)
    box = page.locator(".nn-cell").first.locator("math").last.bounding_box()
    assert box["y"] + box["height"] <= 800
