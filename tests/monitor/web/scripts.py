"""What the browser tests ask a page, as JavaScript functions."""

DRAWN = (
    """() => [...document.querySelectorAll("[data-drawing]")].every((part) => part.labels || part.width)"""
)
VIEW = """() => {
    const { latitude, longitude, km } = document.getElementById("map").viewport;
    return [latitude, longitude, km];
}"""
AT_PLACE = """([latitude, longitude]) => {
    const { viewport } = document.getElementById("map");
    return { x: viewport.x(longitude), y: viewport.y(latitude) };
}"""
TOWN_LABEL = """([latitude, longitude]) => {
    const { left, right, top, bottom } = document.getElementById("map").labels
        .find(({ town }) => town?.latitude === latitude && town.longitude === longitude);
    return { x: (left + right) / 2, y: (top + bottom) / 2 };
}"""
CUT_OFF = """() => [...document.querySelectorAll("body *:not(svg *, .scrolling *)")]
    .filter((part) => part.getBoundingClientRect().right > Math.min(innerWidth, screen.width) + 0.5)
    .map((part) => part.outerHTML.slice(0, 80))"""
