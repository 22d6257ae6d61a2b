import { createContext } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

export type Theme = "light" | "dark";

const KEY = "critiqor-theme";
const darkSystem = matchMedia("(prefers-color-scheme: dark)");

function preferred(): Theme {
  try {
    const stored = localStorage.getItem(KEY);
    if (stored === "light" || stored === "dark") return stored;
  } catch {
    // A report opened in a sandboxed frame has no storage.
  }
  return darkSystem.matches ? "dark" : "light";
}

/** The system's theme, until the user picks one. */
export function useThemeChoice(): [Theme, (theme: Theme) => void] {
  const [theme, setTheme] = useState(preferred);
  // Set while rendering, so that charts read the new colours when they redraw.
  document.documentElement.dataset.theme = theme;
  useLayoutEffect(() => {
    darkSystem.onchange = () => setTheme(preferred());
  }, []);

  function choose(choice: Theme) {
    setTheme(choice);
    try {
      localStorage.setItem(KEY, choice);
    } catch {
      // The choice then lasts until the page is closed.
    }
  }

  return [theme, choose];
}

export const ThemeContext = createContext<Theme>("light");
