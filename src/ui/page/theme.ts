// The system's theme applies until the user picks one.
const { dataset } = document.documentElement;

export function restoreTheme(): void {
  dataset.theme = localStorage.getItem("theme") ?? "";
}

export function toggleTheme(): void {
  const isDark = dataset.theme
    ? dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("theme", isDark ? "light" : "dark");
  restoreTheme();
}
