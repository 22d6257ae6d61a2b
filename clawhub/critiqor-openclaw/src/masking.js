// Finds secrets in text. critiqor/masking.py follows the same rules, and a test holds the two together.

const { raw } = String;
const SPACE = raw` \t-\r`;
const SECRET_NAME =
  raw`(?:(?:api|access|private|secret)[_-]?key|secret|passw(?:or)?d|passphrase` +
  raw`|token(?<!(?:page|next|continuation|sync|cursor|max)[_-]?token))`;
const SECRET_KEY = new RegExp(`(?:${SECRET_NAME}|authorization|cookie)$`, "i");
const PLACEHOLDER = /^(?:[$<{%*[(]|os\.|process\.|self\.|your[_-]|(?:none|null|true|false)$)/i;
const MARKER = /\[masked:[a-z_]{1,30}\]/;
const KEY_BODY = raw`[\w+/=${SPACE}\\:,]*`;
const VALUE_END = raw`${SPACE}"'\\,;&`;

/**
 * Applied in order. Group 1 is the secret, and the match ends with it.
 * @type {[kind: string, pattern: string, flags?: string][]}
 */
const PATTERNS = [
  [
    "private_key",
    raw`(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----${KEY_BODY}(?:-(?!-)${KEY_BODY})*` +
      raw`(?:-----END [A-Z ]{0,40}-----)?)`,
  ],
  ["aws_key", raw`\b(A[KS]IA[A-Z0-9]{16})\b`],
  ["github_token", raw`\b((?:gh[pousr]_|github_pat_)\w{20,})`],
  ["slack_token", raw`(?<![\w-])((?:xox[abeprs]|xapp)-[\w-]{10,})`],
  ["google_key", raw`(?<![\w-])(AIza[\w-]{35})`],
  ["api_key", raw`(?<![\w-])((?:sk-|[sr]k_(?:live|test)_|glpat-|pypi-(?=Ag)|xai-)[\w-]{20,})`],
  ["api_key", raw`\b((?:hf|npm|gsk)_[A-Za-z0-9]{30,})`],
  ["telegram_token", raw`(?<!\d)(\d{8,10}:AA[\w-]{33})`],
  ["jwt", raw`(?<![\w-])(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)`],
  ["authorization", raw`bearer ([\w.~+/=-]{16,})`, "i"],
  ["authorization", raw`authorization[\\"']{0,2}: ?[\\"']{0,2}(?:basic|token|bearer) ([\w.~+/=-]{8,})`, "i"],
  ["url_password", raw`://[^${SPACE}/:@[]{0,100}:([^${SPACE}/@]{1,200})(?=@)`],
  [
    "assignment",
    // After a bare colon or a spaced sign, a value without a digit is a word or a variable.
    raw`${SECRET_NAME}(?:=|\\?["']? {0,3}[:=] {0,3}(?:\\?["']|(?=[^${VALUE_END}(]{0,80}\d)))` +
      raw`([^${VALUE_END}=][^${VALUE_END}]{5,})`,
    "i",
  ],
];
const RULES = PATTERNS.map(([kind, pattern, flags = ""]) => ({
  marker: `[masked:${kind}]`,
  pattern: new RegExp(pattern, `g${flags}`),
}));

/** Masks any number of values, and counts the secrets in them. */
export class Masker {
  count = 0;

  /** @param {string} text */
  text(text) {
    if (text.length < 10) return text;
    for (const { marker, pattern } of RULES) {
      text = text.replace(pattern, (match, secret) => {
        if (PLACEHOLDER.test(secret)) return match;
        this.count++;
        return match.slice(0, -secret.length) + marker;
      });
    }
    return text;
  }

  /**
   * The marker for a value that only the name of its field gives away, or else nothing.
   * @param {string} name
   * @param {string} value
   */
  field(name, value) {
    if (value.length < 6 || !SECRET_KEY.test(name.slice(-40)) || PLACEHOLDER.test(value) || MARKER.test(value)) {
      return undefined;
    }
    this.count++;
    return "[masked:assignment]";
  }
}
