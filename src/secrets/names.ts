import { nameOf } from "../os/paths.js";

/** Whether a file's name suggests keys or local settings. The backup puts such files first. */
export const isSecret = (path: string): boolean =>
  /^\.env|\.env$|secret|credential|\.local\b|^local\.|^id_|^\.(npmrc|netrc|pypirc|dev\.vars)$|\.(pem|key|p12|pfx|jks|keystore|tfvars|tfstate)$/i.test(
    nameOf(path),
  );
