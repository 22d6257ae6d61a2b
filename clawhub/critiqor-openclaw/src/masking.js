// Secrets are replaced before anything is written. critiqor/masking.py follows the same rules.

const SECRET_NAME =
  "(?:api[_-]?key|access[_-]?key|private[_-]?key|secret(?:[_-]?key)?|passw(?:or)?d|passphrase" +
  "|(?<!(?:page|next|continuation|sync|cursor)[_-]?)token)";

/**
 * Applied in order. Group 1, where there is one, is context that stays.
 * @type {[kind: string, pattern: RegExp][]}
 */
const RULES = [
  ["private_key", /-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----(?:[^-]|-(?!----))*(?:-----END [A-Z ]{0,30}PRIVATE KEY-----)?/g],
  ["aws_key", /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/g],
  ["github_token", /\b(?:gh[pousr]_|github_pat_)[A-Za-z0-9_]{20,}/g],
  ["slack_token", /\bxox[abeprs]-[A-Za-z0-9-]{10,}/g],
  ["google_key", /\bAIza[A-Za-z0-9_-]{35}/g],
  ["api_key", /(?<![\w-])(?:sk-|[sr]k_live_|glpat-|xai-)[\w-]{20,}|\b(?:hf|npm|gsk)_[A-Za-z0-9]{30,}/g],
  ["telegram_token", /(?<![0-9])[0-9]{8,10}:AA[\w-]{33}/g],
  ["jwt", /(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*/g],
  ["authorization", /(\bBearer |\bAuthorization["']?: ?["']?Basic )[\w.~+/=-]{16,}/gi],
  ["url_password", /(:\/\/[^\s:/@]{0,100}:)[^\s/@[]{1,200}(?=@)/g],
  ["assignment", new RegExp(`(${SECRET_NAME}\\\\?["']? {0,2}[=:] {0,2}\\\\?["']?)[^\\s"'\\\\,;&$<{[(][^\\s"'\\\\,;&]{5,}`, "gi")],
];

// One pass that most text fails, which spares it the rules.
const SUSPECT = /-----BEGIN|AKIA|ASIA|gh[pousr]_|_pat_|xox|AIza|sk-|k_live_|glpat-|xai-|hf_|npm_|gsk_|:AA|eyJ|bearer |basic |:\/\/|key|secret|passw|passphrase|token/i;
const SECRET_KEY = new RegExp(`(?:${SECRET_NAME}|^authorization)$`, "i");

/** Masks any number of values, and counts the secrets in them. */
export class Masker {
  count = 0;

  /** @param {string} text */
  text(text) {
    if (!SUSPECT.test(text)) return text;
    for (const [kind, pattern] of RULES) {
      text = text.replace(pattern, (_, context) => {
        this.count++;
        return `${typeof context === "string" ? context : ""}[masked:${kind}]`;
      });
    }
    return text;
  }

  /**
   * A string that is the value of `key` in an object.
   * @param {string} key
   * @param {string} value
   */
  field(key, value) {
    const before = this.count;
    const masked = this.text(value);
    if (this.count > before || value.length < 6 || !SECRET_KEY.test(key)) return masked;
    this.count++;
    return "[masked:assignment]";
  }
}
