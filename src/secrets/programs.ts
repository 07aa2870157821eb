// The usual ways of giving a password to a program on its command line.

export interface PasswordOption {
  /** The programs' names, as a regular expression's source. */
  programs: string;
  /** One of the command's words has to match, such as `login`. */
  after?: RegExp;
  /** The option whose value holds the password. Without it, the password is the word after `after`. */
  option?: RegExp;
  /** The value has to touch the option: `mysql -p shop` names a database. */
  isAttached?: boolean;
  /** Its first group is what comes before the password in the value. */
  prefix?: RegExp;
}

export const PASSWORD_OPTIONS: PasswordOption[] = [
  { programs: "curl", option: /^(-[sSLkfiv]*[uU]|--(proxy-)?user)$/, prefix: /^([^:]*:)./ },
  { programs: "curl", option: /^(-b|--cookie)$/, prefix: /^([^=]*=)./ },
  { programs: "https?|xh", option: /^(-a|--auth)$/, prefix: /^([^:]*:)./ },
  {
    programs: "(?:mysql|mariadb)(?:-?(?:dump|admin|import|check|sh))?|7za?|rar|unrar",
    option: /^-p$/,
    isAttached: true,
  },
  { programs: "docker|podman|nerdctl|buildah|skopeo|helm|oras|az|oc|cf", after: /^login$/, option: /^-p$/ },
  { programs: "sshpass|twine|mongo(?:sh|dump|restore|export|import)?", option: /^-p$/ },
  { programs: "redis-cli|valkey-cli", option: /^(-a|--pass)$/ },
  { programs: "sqlcmd|zip|unzip|mosquitto_[ps]ub|ipmitool", option: /^-P$/ },
  { programs: "ldap(?:search|add|modify|delete|whoami)", option: /^-w$/ },
  { programs: "security", after: /^add-\w+-password$/, option: /^-w$/ },
  { programs: "smbclient", option: /^(-U|--user)$/, prefix: /^([^%]*%)./ },
  { programs: "openssl", option: /^-pass(in|out)?$/, prefix: /^(pass:)./ },
  { programs: "openssl", after: /^enc$/, option: /^-k$/ },
  { programs: "keytool|jarsigner", option: /^-(src|dest)?(store|key)pass$/ },
  { programs: "gh", after: /^secret$/, option: /^(-b|--body)$/ },
  { programs: "aws|npm|pnpm|yarn", after: /^aws_(secret_access_key|session_token)$|_auth(Token)?$/ },
];

/** These mean the same to every program. */
export const COMMON_OPTION = /--(?:[a-z]{1,20}-){0,2}(?:password|passphrase|token|secret|api-key)(?= )/g;
