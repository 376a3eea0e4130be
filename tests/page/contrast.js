// The body of a function that lists the visible texts whose contrast is below WCAG's 4.5.

const paint = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

function luminance(colour) {
  paint.fillStyle = colour;
  paint.fillRect(0, 0, 1, 1);
  const [red, green, blue] = [...paint.getImageData(0, 0, 1, 1).data]
    .map((byte) => byte / 255)
    .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

function groundOf(element) {
  if (element.matches(".node")) return getComputedStyle(element.querySelector("rect")).fill;
  const colour = getComputedStyle(element).backgroundColor;
  return colour === "rgba(0, 0, 0, 0)" ? groundOf(element.parentElement) : colour;
}

const faint = [];
const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
while (texts.nextNode()) {
  const { data, parentElement: element } = texts.currentNode;
  if (!data.trim() || !element.checkVisibility()) continue;
  const ink = getComputedStyle(element)[element instanceof SVGElement ? "fill" : "color"];
  const [dark, light] = [ink, groundOf(element)].map(luminance).sort((a, b) => a - b);
  const ratio = (light + 0.05) / (dark + 0.05);
  if (ratio < 4.5) faint.push(`${data}: ${ratio.toFixed(2)}`);
}
return faint;
