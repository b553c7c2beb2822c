// A value kept in the browser. Where storage is blocked or full, it lasts as long as the page.

export function stored(area, name) {
  let unsaved = null;
  return {
    get() {
      try {
        return unsaved ?? JSON.parse(window[area].getItem(name));
      } catch {
        return null;
      }
    },
    set(value) {
      try {
        window[area].setItem(name, JSON.stringify(value));
        unsaved = null;
      } catch {
        unsaved = value;
      }
    },
  };
}
