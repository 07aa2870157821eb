// Whether diffs are side by side. The choice lasts, and a narrow window overrules it.
import { useLayoutEffect, useState } from "preact/hooks";

const narrow = matchMedia("(width < 800px)");

export function toggleSideBySide(): void {
  localStorage.setItem("sides", localStorage.getItem("sides") ? "" : "1");
  narrow.dispatchEvent(new Event("change"));
}

export function useSideBySide(): boolean {
  const read = (): boolean => Boolean(localStorage.getItem("sides")) && !narrow.matches;
  const [isOn, setOn] = useState(read);
  useLayoutEffect(() => {
    const update = (): void => setOn(read());
    narrow.addEventListener("change", update);
    return () => narrow.removeEventListener("change", update);
  }, []);
  return isOn;
}
