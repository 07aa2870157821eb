/** Makes one part of a ref's name out of any text, with `%XX` for what git does not allow there. */
export function escapeRefName(name: string): string {
  const forbidden = /[\0- ~^:?*[\\/%@\x7f]|^[.-]|\.(?=\.|$|lock$)/g;
  return name.replace(
    forbidden,
    (char) => `%${char.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`,
  );
}

export function unescapeRefName(name: string): string {
  return name.replace(/%([0-9A-F]{2})/g, (_, code: string) => String.fromCharCode(parseInt(code, 16)));
}
