// Who may talk to the server, and what a browser may do with its answers.
import { randomBytes, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";

export const LOOPBACK = "127.0.0.1";

export const SAFETY_HEADERS = {
  "Content-Security-Policy": [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types dompurify",
  ].join("; "),
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Resource-Policy": "same-origin",
  "X-Content-Type-Options": "nosniff",
  "Referrer-Policy": "no-referrer",
  "Cache-Control": "no-store",
};

/** The Host check defeats DNS rebinding. Browsers leave the Origin out of a plain GET only. */
export function isOwnPage(
  method: string | undefined,
  { host, origin }: IncomingHttpHeaders,
  port: number,
): boolean {
  const hosts = [LOOPBACK, "localhost"].map((name) => new URL(`http://${name}:${port}`).host);
  if (host === undefined || !hosts.includes(host)) return false;
  return origin === undefined ? method === "GET" : origin === `http://${host}`;
}

const newSecret = (): string => randomBytes(24).toString("base64url");

function carries({ authorization = "" }: IncomingHttpHeaders, secret: string): boolean {
  const [given, wanted] = [Buffer.from(authorization), Buffer.from(`Bearer ${secret}`)];
  return given.length === wanted.length && timingSafeEqual(given, wanted);
}

/** The secrets travel in a header, not in a cookie, which every other port of this host would receive. */
export class Keys {
  readonly token = newSecret();
  /** Stands in for the token on the browser's command line, which other users can read. It works once. */
  readonly ticket = newSecret();
  private isTicketSpent = false;

  admits(headers: IncomingHttpHeaders): boolean {
    return carries(headers, this.token);
  }

  redeems(headers: IncomingHttpHeaders): boolean {
    if (this.isTicketSpent || !carries(headers, this.ticket)) return false;
    this.isTicketSpent = true;
    return true;
  }
}
