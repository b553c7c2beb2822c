// Light or dark. Not a module, so that it runs before the first paint and nothing flashes.
{
  const system = matchMedia("(prefers-color-scheme: dark)");
  let chosen = null;
  try {
    chosen = localStorage.getItem("sluice.theme");
  } catch {
    // Storage is blocked, so a choice lasts as long as the page.
  }
  const isDark = () => (chosen ? chosen === "dark" : system.matches);
  const apply = () => {
    document.documentElement.dataset.theme = isDark() ? "dark" : "light";
    document.getElementById("theme")?.setAttribute("aria-pressed", isDark());
  };
  const toggle = () => {
    // Coming back to the system's theme means following the system again.
    chosen = isDark() !== system.matches ? "" : isDark() ? "light" : "dark";
    apply();
    try {
      localStorage.setItem("sluice.theme", chosen);
    } catch {
      // As above.
    }
  };

  apply();
  system.addEventListener("change", apply);
  addEventListener("DOMContentLoaded", () => {
    apply();
    document.getElementById("theme").addEventListener("click", toggle);
  });
}
