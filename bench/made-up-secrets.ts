// Made-up credentials in the forms that people and agents write them. They are put together here, so this file holds none.
import { createHash } from "node:crypto";

const random = (length: number, seed: number): string =>
  ["a", "b", "c"]
    .map((part) => createHash("sha512").update(`${part}${seed}`).digest("base64"))
    .join("")
    .replace(/\W/g, "")
    .slice(0, length);
const hex = (length: number, seed: number): string =>
  createHash("sha512").update(String(seed)).digest("hex").slice(0, length);

const WORDS = ["heron", "walnut", "copper", "lantern", "marble", "thistle", "ember"];

/** As people choose them, and as programs make them. */
function password(seed: number): string {
  const [first, second] = [WORDS[seed % 7]!, WORDS[(seed * 3 + 1) % 7]!];
  return [
    `${first}${seed % 97}`,
    `${first}${second}`,
    `${first}-${second}-7`,
    `S${second}!9`,
    random(18, seed),
  ][seed % 5]!;
}

/** In each, `§` stands for the secret. */
const PASSWORD_FORMS = [
  "curl -u ada:§ https://api.test/v1",
  "curl -sS --user 'ada:§' https://api.test",
  "curl https://api.test \\\n  -uada:§",
  "mysql -uroot -p§ shop",
  "docker exec db mysqldump -p'§' shop > dump.sql",
  'ssh db "mysql -u app -p§ -e status"',
  "Run `docker login -u ada -p §` first.",
  "sshpass -p § ssh ada@build",
  "redis-cli -h cache -a § ping",
  "sqlcmd -S db -U sa -P §",
  "http -a ada:§ api.test",
  "openssl pkcs12 -in a.p12 -passin pass:§",
  "keytool -list -storepass §",
  "unzip -P § data.zip",
  "wget --http-password=§ https://files.test/a",
  "deploy --db-password § --force",
  "psql -c \"ALTER USER app WITH PASSWORD '§'\"",
  "CREATE USER app IDENTIFIED BY '§';",
  "PGPASSWORD=§ psql -h db",
  "export DB_PASSWORD='§'",
  'connect(user="app", password="§")',
  '{"user": "app", "password": "§"}',
  "db:\n  password: §\n",
  'os.environ["DB_PASSWORD"] = "§"',
  "const password: string = `§`;",
  "define('DB_PASSWORD', '§');",
  "DB_PASSWORD=${DB_PASSWORD:-§}",
  "DB_PASSWORD=Summer.§",
  "ENV DB_PASSWORD §",
  "<password>§</password>",
  "- name: DB_PASSWORD\n  value: §\n",
  "machine api.test login ada password §",
  "Server=db;User Id=sa;Password=§;",
  "postgres://app:§@db.test:5432/shop",
  "https://ada:§/x@y@git.test/shop.git",
  "redis://:§@cache:6379",
  "curl -H 'Cookie: theme=dark; session=§' https://app.test",
];
/** No rule reads prose, or follows a value through a pipe. They are here to keep the measured rate honest. */
const UNKNOWN_FORMS = [
  "The admin password is §, please use it.",
  "echo § | docker login -u ada --password-stdin",
  "htpasswd -b .htpasswd ada §",
];
const KEY_FORMS = [
  "curl -H 'Authorization: Bearer §' https://api.test",
  "curl -H 'X-Api-Key: §' https://api.test",
  "export SERVICE_TOKEN=§",
  "client_secret: §",
  'const apiKey = "§";',
  "vercel deploy --token §",
  "https://api.test/v1?access_token=§&page=2",
  "aws configure set aws_secret_access_key §",
  "npm config set //registry.test/:_authToken §",
  "AWS_SECRET_ACCESS_KEY=§",
  "RAILS_MASTER_KEY=§",
];
const SHAPES: ((seed: number) => string)[] = [
  (seed): string => `ghp_${random(36, seed)}`,
  (seed): string => `glpat-${random(20, seed)}`,
  (seed): string => `sk_live_${random(60, seed).replace(/\d/g, "").toLowerCase().slice(0, 24)}`,
  (seed): string => `sk-ant-api03-${random(93, seed)}AA`,
  (seed): string => `AIza${random(35, seed)}`,
  (seed): string => `AKIA${random(16, seed).toUpperCase()}`,
  (seed): string => `npm_${random(36, seed)}`,
  (seed): string => `lin_api_${random(40, seed)}`,
  (seed): string => `SG.${random(22, seed)}.${random(43, seed + 1)}`,

  (seed): string => `eyJ${random(17, seed)}.eyJ${random(60, seed + 1)}.${random(43, seed + 2)}`,
];

export interface MadeUp {
  text: string;
  secret: string;
  isKnownForm: boolean;
}

/** One credential in each form. */
export function madeUpSecrets(seed: number): MadeUp[] {
  const fill = (form: string, secret: string): MadeUp => ({
    text: form.replace("§", () => secret),
    secret,
    isKnownForm: !UNKNOWN_FORMS.includes(form),
  });
  const body = random(64, seed);
  const armour = (edge: string): string => `-----${edge} RSA PRIVATE ${"KEY"}-----`;
  return [
    ...[...PASSWORD_FORMS, ...UNKNOWN_FORMS].map((form, at) => fill(form, password(seed + at))),
    ...KEY_FORMS.map((form, at) => fill(form, ((seed + at) % 2 ? random : hex)(40, seed + at))),
    ...SHAPES.map((shape) => fill("Use § for now", shape(seed))),
    fill("Our Mailgun key is §", `key-${hex(32, seed)}`),
    fill(`${armour("BEGIN")}\nMIIE§\n${body}\n${armour("END")}`, body),
  ];
}
