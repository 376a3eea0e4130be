// The theme follows the system until the visitor picks the other one. This is a classic script,
// because a module would run after the first paint and let the wrong theme flash.
{
  const KEY = "syncer.theme";
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const system = () => (prefersDark.matches ? "dark" : "light");
  let chosen = null;
  const apply = () => (document.documentElement.dataset.theme = chosen ?? system());

  try {
    chosen = localStorage.getItem(KEY);
  } catch {
    // Storage is blocked, so a choice lasts until the page is left.
  }
  apply();
  prefersDark.addEventListener("change", apply);

  document.addEventListener("click", (event) => {
    if (!event.target.closest("#theme")) return;
    const other = (chosen ?? system()) === "dark" ? "light" : "dark";
    // Switching back to the system's theme means following the system again.
    chosen = other === system() ? null : other;
    apply();
    try {
      if (chosen) localStorage.setItem(KEY, chosen);
      else localStorage.removeItem(KEY);
    } catch {
      // As above.
    }
  });
}
