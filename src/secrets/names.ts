// What a file's name says about whether it holds secrets.
import { nameOf } from "../os/paths.js";

const TEMPLATE = /(^|[._-])(example|sample|template|dist|defaults)(\.env)?$/i;
const SECRET_FILES: [rule: string, name: RegExp][] = [
  ["env-file", /^\.env(\..+)?$|\.env$|^\.dev\.vars$/i],
  ["private-key-file", /^id_(rsa|dsa|ecdsa|ed25519)(_sk)?$|\.(key|p12|pfx|ppk|jks|keystore)$/i],
  ["credentials-file", /^([._]netrc|\.pgpass|\.git-credentials|\.htpasswd|\.pypirc)$|\.tfstate$/i],
];
/** Such a file may as well be source code or a certificate, so only its content can stop a push. */
const SUGGESTIVE = /^\.env|secret|credential|\.local\b|^local\.|^id_|^\.npmrc$|\.(pem|tfvars)$/i;

/** The rule by which this file is a secret, whatever it holds. */
export function ruleOfName(path: string): string | undefined {
  const name = nameOf(path);
  return TEMPLATE.test(name) ? undefined : SECRET_FILES.find(([, pattern]) => pattern.test(name))?.[0];
}

/** The backup saves such files first. */
export const mayBeSecret = (path: string): boolean =>
  ruleOfName(path) !== undefined || SUGGESTIVE.test(nameOf(path));
