// Generated from critiqor/masking/rules.toml by `python -m scripts.masking_rules`.

export default {
  "placeholder": "\\$[{(]|\\$(?:[a-z_]+|[a-z]+_\\w+|\\d|env:\\w+)(?:[/:]|(?![\\s\\S]))|\\{\\{|#?\\{[\\w.\\[\\]'\"!:()-]*\\}|<[^<>]*>|<[a-z_-]+(?![\\s\\S])|%(?:\\(|\\w+%(?![\\s\\S])|s(?:[_/-]|(?![\\s\\S])))|\\[[a-z _.]*\\](?![\\s\\S])|\\[masked:|\\*{3}[^a-z0-9]*(?![\\s\\S])|your[_ -]|replace[_-]|env:|\\(\\?|\\(\\[|1\\*|(?:[\\w/-]{0,16}(?:\\.{3}|\u2026)|(?:[a-z]{1,8}[_-])?x{4,}|[a-z_-]+[_-](?:token|api[_-]key|here)|#[0-9a-f]{6})(?![\\s\\S])|(?:~|\\.{1,2})?/[a-z_.-]+/[\\w./-]*(?![\\s\\S])|https?://[^@]*(?![\\s\\S])|(?:none|null|true|false|undefined|string|required|optional|redacted|hidden|include|omit|same-origin|(?:(?:api|access|auth|client|id|new|old|refresh|secret|private|user)[_ -]?)?(?:pass(?:word|wd|phrase)?|pwd?|secret|token|key))(?![\\s\\S])",
  "rules": [
    {
      "kind": "private_key",
      "cue": "-----BEGIN [A-Z0-9 ]{0,20}PRIVATE",
      "pattern": "(-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:(?:(?:(?!-----[A-Z])[\\s\\S]){0,400}?(?:[A-Za-z0-9+=]|\\\\?/){40,8192}){1,400}(?:(?:(?!-----[A-Z])[\\s\\S]){0,600}-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----|(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}(?:\\r?\\n|(?:\\\\r)?\\\\n)(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}(?:(?:[^\\n\\\\]{0,200}?[\\d|])?[ \\t:\u2192+-]{1,40})?(?:[A-Za-z0-9+=]|\\\\?/){8,}(?=[ \\t]*(?:[\\r\\n\\x1b]|\\\\(?:[nr]|u001[bB])|(?![\\s\\S]))| +#|[\"'][,}\\]]))?|(?:[\\x00-\\x20]|\\\\n){1,4}[A-Za-z0-9+/]{8}(?:[\\w+/=\\x00-\\x20\\\\]{0,4096}-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----|[A-Za-z0-9+/=]{8,})))",
      "ignore_case": false,
      "not_within": "",
      "reach": 0,
      "generated": false
    },
    {
      "kind": "private_key",
      "cue": "-----END [A-Z0-9 ]{0,20}PRIVATE",
      "pattern": "(?<![A-Za-z0-9+/])([A-Za-z0-9+/]{60}(?:(?!-----[A-Z])[\\s\\S])*-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----)",
      "ignore_case": false,
      "not_within": "",
      "reach": 8000,
      "generated": false
    },
    {
      "kind": "private_key",
      "cue": "LS0tLS1CRUdJTi|AGE-SECRET-KEY-1",
      "pattern": "(LS0tLS1CRUdJTi(?=\\w{0,16}(?:UFJJVkFU|BSSVZBVE|QUklWQVRF))[\\w+/=]{40,}|AGE-SECRET-KEY-1[A-Z0-9]{50,})",
      "ignore_case": false,
      "not_within": "",
      "reach": 0,
      "generated": false
    },
    {
      "kind": "aws_key",
      "cue": "A[KS]IA[A-Z0-9]{6}",
      "pattern": "(?:(?<![A-Za-z0-9])|(?<=\\\\[nrt])|(?<=[\\d\\[]m)|(?<=\\[K)|(?<=%[0-9A-F]{2})|(?<=\\\\u00[0-9a-f]{2}))(A[KS]IA[A-Z0-9]{16})(?![A-Za-z0-9])",
      "ignore_case": false,
      "not_within": "",
      "reach": 0,
      "generated": false
    },
    {
      "kind": "github_token",
      "cue": "gh[pousr]_|github_pat_",
      "pattern": "(?:(?<![A-Za-z0-9])|(?<=\\\\[nrt])|(?<=[\\d\\[]m)|(?<=\\[K)|(?<=%[0-9A-F]{2})|(?<=\\\\u00[0-9a-f]{2}))((?:gh[pousr]_|github_pat_)\\w{20,})",
      "ignore_case": false,
      "not_within": "",
      "reach": 0,
      "generated": false
    },
    {
      "kind": "slack_token",
      "cue": "xox[abceprs]-|xapp-|hooks\\.slack\\.com/",
      "pattern": "(?:(?<![A-Za-z0-9])|(?<=\\\\[nrt])|(?<=[\\d\\[]m)|(?<=\\[K)|(?<=%[0-9A-F]{2})|(?<=\\\\u00[0-9a-f]{2}))((?:xox[abceprs]|xapp)-[\\w-]{10,})|hooks\\.slack\\.com/(?:services|workflows|triggers)/([\\w/]{30,})",
      "ignore_case": false,
      "not_within": "",
      "reach": 0,
      "generated": false
    },
    {
      "kind": "google_key",
      "cue": "AIza|ya29\\.|GOCSPX-",
      "pattern": "(?:(?<![A-Za-z0-9])|(?<=\\\\[nrt])|(?<=[\\d\\[]m)|(?<=\\[K)|(?<=%[0-9A-F]{2})|(?<=\\\\u00[0-9a-f]{2}))(AIza[\\w-]{35,}|ya29\\.[\\w.-]{30,}|GOCSPX-[\\w-]{24,})",
      "ignore_case": false,
      "not_within": "",
      "reach": 0,
      "generated": false
    },
    {
      "kind": "telegram_token",
      "cue": "\\d{8,10}:AA",
      "pattern": "(\\d{8,10}:AA[\\w-]{32,})",
      "ignore_case": false,
      "not_within": "",
      "reach": 0,
      "generated": false
    },
    {
      "kind": "jwt",
      "cue": "eyJ[\\w-]{8}",
      "pattern": "(?:(?<![A-Za-z0-9])|(?<=\\\\[nrt])|(?<=[\\d\\[]m)|(?<=\\[K)|(?<=%[0-9A-F]{2})|(?<=\\\\u00[0-9a-f]{2}))(eyJ[\\w-]{8,8192}\\.eyJ[\\w-]{8,}\\.[\\w-]*)",
      "ignore_case": false,
      "not_within": "",
      "reach": 0,
      "generated": false
    },
    {
      "kind": "api_key",
      "cue": "(?:sk|xai|glpat|gl[dr]t|pplx|tvly|nvapi|pypi)-[\\w-]{8}",
      "pattern": "(?:(?<![A-Za-z0-9])|(?<=\\\\[nrt])|(?<=[\\d\\[]m)|(?<=\\[K)|(?<=%[0-9A-F]{2})|(?<=\\\\u00[0-9a-f]{2}))((?:sk-|xai-|gl(?:pat|dt|rt)-|pplx-|tvly-|nvapi-|pypi-(?=Ag))(?=[a-z_-]{0,40}[A-Z\\d]|[a-z-]{0,12}[a-z]{20})[\\w-]{20,})",
      "ignore_case": false,
      "not_within": "",
      "reach": 0,
      "generated": false
    },
    {
      "kind": "api_key",
      "cue": "[sr]k_(?:live|test)_|(?:whsec|hf|npm|gsk|r8|do[opr]_v1|shp(?:at|ca|pa|ss)|lin_api|ntn|sbp|glsa|pcsk|lsv2_[ps][tk])_[a-z0-9]{6}",
      "pattern": "(?:(?<![A-Za-z0-9])|(?<=\\\\[nrt])|(?<=[\\d\\[]m)|(?<=\\[K)|(?<=%[0-9A-F]{2})|(?<=\\\\u00[0-9a-f]{2}))([sr]k_(?:live|test)_\\w{16,}|whsec_[A-Za-z0-9+/=]{24,}|(?:hf|npm|gsk|r8|do[opr]_v1|shp(?:at|ca|pa|ss)|lin_api|ntn|sbp|glsa|lsv2_[ps][tk])_[A-Za-z0-9]{30}\\w*|pcsk_\\w{40,})",
      "ignore_case": false,
      "not_within": "",
      "reach": 0,
      "generated": false
    },
    {
      "kind": "api_key",
      "cue": "SG\\.[\\w-]{16}|hv[sb]\\.|dp\\.(?:pt|st|sa)\\.|dckr_pat_|sntry[su]_|sb_secret_|figd_|ATATT3|PMAK-|NRAK-|sq0(?:atp|csp)-|tskey-",
      "pattern": "(?:(?<![A-Za-z0-9])|(?<=\\\\[nrt])|(?<=[\\d\\[]m)|(?<=\\[K)|(?<=%[0-9A-F]{2})|(?<=\\\\u00[0-9a-f]{2}))(SG\\.[\\w-]{16,32}\\.[\\w-]{16,}|dp\\.(?:pt|st|sa)\\.[\\w.-]{40,}|(?:hv[sb]\\.|dckr_pat_|sntry[su]_|sb_secret_|figd_|ATATT3|PMAK-|NRAK-|sq0(?:atp|csp)-|tskey-)(?=[a-z_-]{0,40}[A-Z\\d])[\\w=+/-]{22,})",
      "ignore_case": false,
      "not_within": "",
      "reach": 0,
      "generated": false
    },
    {
      "kind": "api_key",
      "cue": "(?:dapi|SK|key-)[0-9a-f]{12}|discord(?:app)?\\.com/api/webhooks/",
      "pattern": "(?:(?<![A-Za-z0-9])|(?<=\\\\[nrt])|(?<=[\\d\\[]m)|(?<=\\[K)|(?<=%[0-9A-F]{2})|(?<=\\\\u00[0-9a-f]{2}))((?:dapi|SK|key-)[0-9a-f]{32})(?![A-Za-z0-9])|discord(?:app)?\\.com/api/webhooks/\\d+/([\\w-]{40,})",
      "ignore_case": false,
      "not_within": "",
      "reach": 0,
      "generated": false
    },
    {
      "kind": "authorization",
      "cue": "bearer [\\w.~+/=-]{8}|authorization[\\w-]{0,30}(?:\\\\*[\"']\\]?)?(?:[ \\t]*[:=]|\\x1b|\\\\+(?:u001b|x1b|033|e\\[))",
      "pattern": "bearer (?![a-z_.-]{1,19}(?![\\w.~+/=-]))([\\w.~+/=-]{16,})|authorization(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}(?:\\\\{0,7}[\"']\\]?)?(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}[ \\t]{0,40}(?::=|=>|(?:: ?(?:str|string) )?=|:)(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}[ \\t]{0,40}(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}(?:\\\\{0,7}[\"']|\\x02)?(?:basic|token|bearer|bot|apikey) ([\\w.~+/=:-]{8,})|authorization=(?!\\x02(?:basic|token|bearer|bot|apikey) )\\x02([\\s\\S]{4,})",
      "ignore_case": true,
      "not_within": "",
      "reach": 0,
      "generated": false
    },
    {
      "kind": "url_password",
      "cue": "://[^\\x00-\\x20/:]*:",
      "pattern": "(?!(?:(?<=http)|(?<=https))://[^\\x00-\\x20/:@]{0,100}:\\d{1,5}/)://(?!git@)[^\\x00-\\x20/:\\[\"'`]{0,100}:(?!\\d{1,5}(?:[?#,;)\\\\]|/[^\\x00-\\x20@]{0,200}[?=/]))([^\\x00-\\x20\"'`]{1,200}?)(?<!/)@(?=[\\w\\[$\\{])(?![^\\x00-\\x20/\"'`,\\\\]{0,100}@)",
      "ignore_case": false,
      "not_within": "file:",
      "reach": 0,
      "generated": false
    },
    {
      "kind": "cookie",
      "cue": "cookie[\\w-]{0,30}(?:\\\\*[\"']\\]?)?(?:[ \\t]*[:=]|\\x1b|\\\\+(?:u001b|x1b|033|e\\[))|--cookie |\\t(?:TRUE|FALSE)\\t\\d+\\t",
      "pattern": "(?:cookie(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}(?:\\\\{0,7}[\"']\\]?)?(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}(?::|=(?=[\"']))[ \\t]{0,4}(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}\\[?|--cookie )(?:\\\\{0,7}[\"'])?((?=[^\\r\\n\"'\\\\]{0,400}=[\\w%+/.:-]{6})[\\w.-]{1,80}=[^\\x00-\\x1f\"'`\\\\]{1,8192})|cookie=\\x02([\\s\\S]{4,})|\\t(?:TRUE|FALSE)\\t\\d+\\t[\\w.-]+\\t([^\\x00-\\x20]{8,})",
      "ignore_case": true,
      "not_within": "",
      "reach": 0,
      "generated": false
    },
    {
      "kind": "assignment",
      "cue": "(?:mysql|mariadb)[a-z]* |(?:sshpass|mongo[a-z]*|login|redis-cli) -",
      "pattern": "(?:(?:mysql|mariadb)[a-z]*(?: (?:(?!curl |mysql |mariadb |login -|redis-cli |mongo -)(?:[^\\n|;&]|(?<=\\\\)\\n|[|;&](?![ |&]))){0,300}?)? -p|(?:sshpass|(?:mongo[a-z]*|login)(?: (?:(?!curl |mysql |mariadb |login -|redis-cli |mongo -)(?:[^\\n|;&]|(?<=\\\\)\\n|[|;&](?![ |&]))){0,300}?)?) -p ?|redis-cli(?: (?:(?!curl |mysql |mariadb |login -|redis-cli |mongo -)(?:[^\\n|;&]|(?<=\\\\)\\n|[|;&](?![ |&]))){0,300}?)? -a )(?:[bu]?\"(?![ \\t]|[)\\],;]+(?:[\\x00-\\x20\"]|\\\\n)|\\+[\\w. ]+[+)]|\\.\\w+\\()((?:[^\"\\\\\\n]|\\\\[^\\n]){5,4096})\"|[bu]?'(?![ \\t]|[)\\],;]+(?:[\\x00-\\x20\"]|\\\\n)|\\+[\\w. ]+[+)]|\\.\\w+\\()((?:[^'\\\\\\n]|\\\\[^\\n]){5,4096})'|\\\\{1,7}\"(?![ \\t]|[)\\],;]+(?:[\\x00-\\x20\"]|\\\\n)|\\+[\\w. ]+[+)]|\\.\\w+\\()((?:[^\"\\\\\\n]|\\\\{1,8}[^\"\\\\\\n]){5,4096})\\\\{1,7}\"|(?!-)((?:(?![\"'`\\\\&;,)\\]}<])[!-\\u1fff]|\\\\(?![nrt\"'\\\\\\x00-\\x20]|u001|x1[bB]|033)|[&;,)\\]}<](?![&;,)\\]}]{0,4}(?:[\\x00-\\x20\"'`\\\\]|(?![\\s\\S]))|[\\w -]{1,30}=|/\\w+>)){3,4096}))",
      "ignore_case": false,
      "not_within": "",
      "reach": 0,
      "generated": false
    },
    {
      "kind": "assignment",
      "cue": "curl ",
      "pattern": "curl(?: (?:(?!curl |mysql |mariadb |login -|redis-cli |mongo -)(?:[^\\n|;&]|(?<=\\\\)\\n|[|;&](?![ |&]))){0,1000}?)? (?:-[a-zA-Z]{0,6}[uU] ?|--(?:proxy-)?user[ =])(?:\\\\?\"[^\":\\n]{0,100}:([^\"\\n]{2,200}[^\"\\n\\\\])\\\\?\"|'[^':\\n]{0,100}:([^'\\n]{3,200})'|[^\\x00-\\x20:\"'\\[]{0,100}:(?:[bu]?\"(?![ \\t]|[)\\],;]+(?:[\\x00-\\x20\"]|\\\\n)|\\+[\\w. ]+[+)]|\\.\\w+\\()((?:[^\"\\\\\\n]|\\\\[^\\n]){5,4096})\"|[bu]?'(?![ \\t]|[)\\],;]+(?:[\\x00-\\x20\"]|\\\\n)|\\+[\\w. ]+[+)]|\\.\\w+\\()((?:[^'\\\\\\n]|\\\\[^\\n]){5,4096})'|\\\\{1,7}\"(?![ \\t]|[)\\],;]+(?:[\\x00-\\x20\"]|\\\\n)|\\+[\\w. ]+[+)]|\\.\\w+\\()((?:[^\"\\\\\\n]|\\\\{1,8}[^\"\\\\\\n]){5,4096})\\\\{1,7}\"|(?!-)((?:(?![\"'`\\\\&;,)\\]}<])[!-\\u1fff]|\\\\(?![nrt\"'\\\\\\x00-\\x20]|u001|x1[bB]|033)|[&;,)\\]}<](?![&;,)\\]}]{0,4}(?:[\\x00-\\x20\"'`\\\\]|(?![\\s\\S]))|[\\w -]{1,30}=|/\\w+>)){3,4096}))|[\"']?([\\w-]{16,200}):(?!(?:(?![\"'`\\\\&;,)\\]}<])[!-\\u1fff]|\\\\(?![nrt\"'\\\\\\x00-\\x20]|u001|x1[bB]|033)|[&;,)\\]}<](?![&;,)\\]}]{0,4}(?:[\\x00-\\x20\"'`\\\\]|(?![\\s\\S]))|[\\w -]{1,30}=|/\\w+>))))",
      "ignore_case": false,
      "not_within": "",
      "reach": 0,
      "generated": false
    },
    {
      "kind": "cookie",
      "cue": "curl ",
      "pattern": "curl(?: (?:(?!curl |mysql |mariadb |login -|redis-cli |mongo -)(?:[^\\n|;&]|(?<=\\\\)\\n|[|;&](?![ |&]))){0,1000}?)? -b (?:\\\\?[\"']([\\w.-]+=[^\\n\"'\\\\]{6,8192})|([\\w.-]+=(?:(?![\"'`\\\\&;,)\\]}<])[!-\\u1fff]|\\\\(?![nrt\"'\\\\\\x00-\\x20]|u001|x1[bB]|033)|[&;,)\\]}<](?![&;,)\\]}]{0,4}(?:[\\x00-\\x20\"'`\\\\]|(?![\\s\\S]))|[\\w -]{1,30}=|/\\w+>)){6,4096}))",
      "ignore_case": false,
      "not_within": "",
      "reach": 0,
      "generated": false
    },
    {
      "kind": "assignment",
      "cue": "--[a-z-]{0,20}(?:pass(?:word|wd|phrase)?|secret|token|key)[ =]",
      "pattern": "--(?!no-|ask-|[a-z-]{0,20}(?:page|next|starting)-)(?:[a-z-]{0,20}(?:pass(?:word|wd|phrase)|secret|token|(?:api|access|secret)-?key)|pass)[ =](?![A-Z_]+(?!(?:(?![\"'`\\\\&;,)\\]}<])[!-\\u1fff]|\\\\(?![nrt\"'\\\\\\x00-\\x20]|u001|x1[bB]|033)|[&;,)\\]}<](?![&;,)\\]}]{0,4}(?:[\\x00-\\x20\"'`\\\\]|(?![\\s\\S]))|[\\w -]{1,30}=|/\\w+>)))|(?:[a-z]{1,5}|options?|arguments?|parameters?|instead|requires?|cannot|should)[.:]?(?!(?:(?![\"'`\\\\&;,)\\]}<])[!-\\u1fff]|\\\\(?![nrt\"'\\\\\\x00-\\x20]|u001|x1[bB]|033)|[&;,)\\]}<](?![&;,)\\]}]{0,4}(?:[\\x00-\\x20\"'`\\\\]|(?![\\s\\S]))|[\\w -]{1,30}=|/\\w+>))))(?:[bu]?\"(?![ \\t]|[)\\],;]+(?:[\\x00-\\x20\"]|\\\\n)|\\+[\\w. ]+[+)]|\\.\\w+\\()((?:[^\"\\\\\\n]|\\\\[^\\n]){5,4096})\"|[bu]?'(?![ \\t]|[)\\],;]+(?:[\\x00-\\x20\"]|\\\\n)|\\+[\\w. ]+[+)]|\\.\\w+\\()((?:[^'\\\\\\n]|\\\\[^\\n]){5,4096})'|\\\\{1,7}\"(?![ \\t]|[)\\],;]+(?:[\\x00-\\x20\"]|\\\\n)|\\+[\\w. ]+[+)]|\\.\\w+\\()((?:[^\"\\\\\\n]|\\\\{1,8}[^\"\\\\\\n]){5,4096})\\\\{1,7}\"|(?!-)((?:(?![\"'`\\\\&;,)\\]}<])[!-\\u1fff]|\\\\(?![nrt\"'\\\\\\x00-\\x20]|u001|x1[bB]|033)|[&;,)\\]}<](?![&;,)\\]}]{0,4}(?:[\\x00-\\x20\"'`\\\\]|(?![\\s\\S]))|[\\w -]{1,30}=|/\\w+>)){3,4096}))",
      "ignore_case": false,
      "not_within": "",
      "reach": 0,
      "generated": false
    },
    {
      "kind": "assignment",
      "cue": "(?:_key|_pwd|pass|token|secret|_credential)\\w{0,30}(?:=|: +[^\\x00-\\x20]{8}|\\x1b|\\\\+u001b)",
      "pattern": "(?:_KEY|_PWD|(?:(?<![A-Z])|(?<=DB|PG|SH))PASS|PASSW(?:OR)?D|PASSPHRASE|TOKEN|SECRET|_CREDENTIALS?)(?:[_-](?!(?:FILES?|PATHS?|DIR|UR[LI]|ENDPOINT|NAMES?|IDS?|ARN|TYPES?|KIND|ENV|VAR|HEADER|FIELD|PARAM|PREFIX|SUFFIX|LEN|LENGTH|SIZE|COUNT|LIMIT|MAX|MIN|TTL|TIMEOUT|EXPIR[A-Z]+|MODE|METHOD|FORMAT|ALGORITHM|RE|REGEX|PATTERN|PROMPT|LABEL|ERROR|MESSAGE|ENABLED|REQUIRED|STORE|PROVIDER|BACKEND|ADDRESS|FINGERPRINT)(?![A-Z]))[A-Z0-9]{1,20}){0,3}(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}(?:=(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}(?:\\x02([\\s\\S]{4,})|[bu]?\"(?![ \\t]|[)\\],;]+(?:[\\x00-\\x20\"]|\\\\n)|\\+[\\w. ]+[+)]|\\.\\w+\\()((?:[^\"\\\\\\n]|\\\\[^\\n]){5,4096})\"|[bu]?'(?![ \\t]|[)\\],;]+(?:[\\x00-\\x20\"]|\\\\n)|\\+[\\w. ]+[+)]|\\.\\w+\\()((?:[^'\\\\\\n]|\\\\[^\\n]){5,4096})'|\\\\{1,7}\"(?![ \\t]|[)\\],;]+(?:[\\x00-\\x20\"]|\\\\n)|\\+[\\w. ]+[+)]|\\.\\w+\\()((?:[^\"\\\\\\n]|\\\\{1,8}[^\"\\\\\\n]){5,4096})\\\\{1,7}\"|(?![A-Za-z_]\\w{0,40}(?:\\??\\.[A-Za-z_]\\w{1,40}){1,6}[(\\[]|[A-Za-z_][\\w:]{0,80}[(\\[][\\w.*, :=-]{0,80}(?:[\"'(\\[\\r\\n]|\\\\[\"n]|[)\\]](?![\\w!@#$%^&*]))|[=(]|(?:self|os|process|settings|config)\\.|[A-Za-z_.]+[,)](?!\\w))((?:(?![\"'`\\\\&;,)\\]}<])[!-\\u1fff]|\\\\(?![nrt\"'\\\\\\x00-\\x20]|u001|x1[bB]|033)|[&;,)\\]}<](?![&;,)\\]}]{0,4}(?:[\\x00-\\x20\"'`\\\\]|(?![\\s\\S]))|[\\w -]{1,30}=|/\\w+>)){6,8192}))|: {1,4}(?![A-Za-z_]\\w{0,40}(?:\\??\\.[A-Za-z_]\\w{1,40}){1,6}[(\\[]|[A-Za-z_][\\w:]{0,80}[(\\[][\\w.*, :=-]{0,80}(?:[\"'(\\[\\r\\n]|\\\\[\"n]|[)\\]](?![\\w!@#$%^&*]))|[(\\[{*&!~-]{1,2}(?:[A-Za-z_.]*(?:[\\x00-\\x20\"'(,;)\\]}]|(?![\\s\\S])))|[=>]|(?:self|this|os|process|settings|config|env|args|options)\\.|[A-Za-z_]+\\d{0,3}(?:(?:\\??\\.|::|->)[A-Za-z_]+\\d{0,3})+(?:[,)]|(?!(?:(?![\"'`\\\\&;,)\\]}<])[!-\\u1fff]|\\\\(?![nrt\"'\\\\\\x00-\\x20]|u001|x1[bB]|033)|[&;,)\\]}<](?![&;,)\\]}]{0,4}(?:[\\x00-\\x20\"'`\\\\]|(?![\\s\\S]))|[\\w -]{1,30}=|/\\w+>))))|(?:null|!0|!1|[a-z])[,)]|[A-Z][A-Za-z_]*(?!(?:(?![\"'`\\\\&;,)\\]}<])[!-\\u1fff]|\\\\(?![nrt\"'\\\\\\x00-\\x20]|u001|x1[bB]|033)|[&;,)\\]}<](?![&;,)\\]}]{0,4}(?:[\\x00-\\x20\"'`\\\\]|(?![\\s\\S]))|[\\w -]{1,30}=|/\\w+>))))((?:(?![\"'`\\\\&;,)\\]}<])[!-\\u1fff]|\\\\(?![nrt\"'\\\\\\x00-\\x20]|u001|x1[bB]|033)|[&;,)\\]}<](?![&;,)\\]}]{0,4}(?:[\\x00-\\x20\"'`\\\\]|(?![\\s\\S]))|[\\w -]{1,30}=|/\\w+>)){8,8192})(?=[ \\t]*(?:[\\r\\n\\x1b]|\\\\(?:[nr]|u001[bB])|(?![\\s\\S]))| +#|[\"'][,}\\]]))",
      "ignore_case": false,
      "not_within": "(?:page|next|continuation|sync|cursor|cancel|cancellation|start|stop|first|last|second|(?<![a-z])(?:prev|max|[beu]os|pad|unk|sep|cls|mask|end))[_-]?token|(?:public|publishable|primary|foreign|sort|partition|cache|idempotency|object|websocket|routing|project|issue|(?<![a-z])(?:pub|gpg|host|row))[_-]?key|(?:should|must)[_-]?pass",
      "reach": 0,
      "generated": false
    },
    {
      "kind": "assignment",
      "cue": "(?:pass|pwd|secret|token|(?:api|access|private|account|master)[_-]?key)[\\w-]{0,30}(?:\\\\*[\"']\\]?)?(?:[ \\t]*[:=]|\\x1b|\\\\+(?:u001b|x1b|033|e\\[))",
      "pattern": "(?:(?:passw(?:or)?d|passphrase|(?<=[_.-])(?:pass|pwd)|(?<=;)pwd)|secret|(?:(?<=access.|refresh)|(?<=refresh.)|(?<=access)|(?<=auth.)|(?<=auth|api.|bot.)|(?<=api|bot)|(?=token(?:=[^\"']|\\w{0,12}(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}(?:\\\\{0,7}[\"']\\]?)?(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}[ \\t]{0,40}(?::=|=>|(?:: ?(?:str|string) )?=|:)(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}[ \\t]{0,40}(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}\\\\{0,7}[\"']?(?:[\\w.+/-]{0,40}\\d|[a-z]{16}))))token|(?:api|access|private|secret|account|master)[_-]?key)(?:[_-]?(?:base|prod|production|live|staging|dev|test|old|new|value|\\d{1,2}))?(?:=\\x02([\\s\\S]{4,})|(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}(?:\\\\{0,7}[\"']\\]?)?(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}[ \\t]{0,40}(?::=|=>|(?:: ?(?:str|string) )?=|:)(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}[ \\t]{0,40}(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}(?:[bu]?\"(?![ \\t]|[)\\],;]+(?:[\\x00-\\x20\"]|\\\\n)|\\+[\\w. ]+[+)]|\\.\\w+\\()((?:[^\"\\\\\\n]|\\\\[^\\n]){5,4096})\"|[bu]?'(?![ \\t]|[)\\],;]+(?:[\\x00-\\x20\"]|\\\\n)|\\+[\\w. ]+[+)]|\\.\\w+\\()((?:[^'\\\\\\n]|\\\\[^\\n]){5,4096})'|\\\\{1,7}\"(?![ \\t]|[)\\],;]+(?:[\\x00-\\x20\"]|\\\\n)|\\+[\\w. ]+[+)]|\\.\\w+\\()((?:[^\"\\\\\\n]|\\\\{1,8}[^\"\\\\\\n]){5,4096})\\\\{1,7}\")|(?:=|(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}(?:\\\\{0,7}[\"']\\]?)?(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}[ \\t]{0,40}(?::=|=>|(?:: ?(?:str|string) )?=|:)(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}[ \\t]{0,40}(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}[\"']?(?=[^\\x00-\\x20\"',;\\\\]{0,80}[\\d!@#%^][^\\x00-\\x20\"',;\\\\]|[^\\x00-\\x20\"',;\\\\]{5,80}[\\d!]))(?![A-Za-z_]\\w{0,40}(?:\\??\\.[A-Za-z_]\\w{1,40}){1,6}[(\\[]|[A-Za-z_][\\w:]{0,80}[(\\[][\\w.*, :=-]{0,80}(?:[\"'(\\[\\r\\n]|\\\\[\"n]|[)\\]](?![\\w!@#$%^&*]))|[(\\[{*&!~-]{1,2}(?:[A-Za-z_.]*(?:[\\x00-\\x20\"'(,;)\\]}]|(?![\\s\\S])))|[=>]|(?:self|this|os|process|settings|config|env|args|options)\\.|[A-Za-z_]+\\d{0,3}(?:(?:\\??\\.|::|->)[A-Za-z_]+\\d{0,3})+(?:[,)]|(?!(?:(?![\"'`\\\\&;,)\\]}<])[!-\\u1fff]|\\\\(?![nrt\"'\\\\\\x00-\\x20]|u001|x1[bB]|033)|[&;,)\\]}<](?![&;,)\\]}]{0,4}(?:[\\x00-\\x20\"'`\\\\]|(?![\\s\\S]))|[\\w -]{1,30}=|/\\w+>))))|(?:null|!0|!1|[a-z])[,)]|[A-Za-z_]+(?:\\d{0,2}|\\d[A-Za-z_$]{4,})(?:,[\\x00-\\x20]|,\\\\n|\\))|[A-Za-z]*(?:_[A-Za-z]+)+(?!(?:(?![\"'`\\\\&;,)\\]}<])[!-\\u1fff]|\\\\(?![nrt\"'\\\\\\x00-\\x20]|u001|x1[bB]|033)|[&;,)\\]}<](?![&;,)\\]}]{0,4}(?:[\\x00-\\x20\"'`\\\\]|(?![\\s\\S]))|[\\w -]{1,30}=|/\\w+>))))((?:(?![\"'`\\\\&;,)\\]}<])[!-\\u1fff]|\\\\(?![nrt\"'\\\\\\x00-\\x20]|u001|x1[bB]|033)|[&;,)\\]}<](?![&;,)\\]}]{0,4}(?:[\\x00-\\x20\"'`\\\\]|(?![\\s\\S]))|[\\w -]{1,30}=|/\\w+>)){6,8192}))",
      "ignore_case": true,
      "not_within": "(?:page|next|continuation|sync|cursor|cancel|cancellation|start|stop|first|last|second|(?<![a-z])(?:prev|max|[beu]os|pad|unk|sep|cls|mask|end))[_-]?token|(?:public|publishable|primary|foreign|sort|partition|cache|idempotency|object|websocket|routing|project|issue|(?<![a-z])(?:pub|gpg|host|row))[_-]?key|(?:should|must)[_-]?pass",
      "reach": 0,
      "generated": false
    },
    {
      "kind": "assignment",
      "cue": "password: ",
      "pattern": "password: ([a-z][A-Za-z-]{7,200})(?<![pP]assword)(?=[ \\t]*(?:[\\r\\n\\x1b]|\\\\(?:[nr]|u001[bB])|(?![\\s\\S]))| +#|[\"'][,}\\]])",
      "ignore_case": false,
      "not_within": "[a-z] password",
      "reach": 0,
      "generated": false
    },
    {
      "kind": "assignment",
      "cue": "<(?:password|secret|token|apikey)>|(?:identified by|password) '|login [^\\x00-\\x20]+[\\x00-\\x20]+password ",
      "pattern": "<(?:password|secret|token|apikey)>([^<\\x00-\\x20]{4,200})</|(?:identified by|(?<=with |pted |ogin )password) '([^'\\n]{4,200})'|login [^\\x00-\\x20]+[\\x00-\\x20]+password ([^\\x00-\\x20\"'\\\\]{6,200})(?=[ \\t]*(?:[\\r\\n\\x1b]|\\\\(?:[nr]|u001[bB])|(?![\\s\\S]))| +#|[\"'][,}\\]])",
      "ignore_case": true,
      "not_within": "",
      "reach": 0,
      "generated": false
    },
    {
      "kind": "assignment",
      "cue": "name\\\\?\"?: ?\\\\?\"?[A-Z_]{0,40}(?:_key|_pass|password|token|secret)",
      "pattern": "name\\\\?\"?: ?\\\\?\"?[A-Z_]{0,40}(?:_KEY|_PASS|PASSWORD|TOKEN|SECRET)\\\\?\"?,?(?:(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}(?:\\r?\\n|(?:\\\\r)?\\\\n)(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}(?:(?:[^\\n\\\\]{0,200}?[\\d|])?[ \\t:\u2192+-]{1,40})?| ?)\\\\?\"?value\\\\?\"?: ?(?:[bu]?\"(?![ \\t]|[)\\],;]+(?:[\\x00-\\x20\"]|\\\\n)|\\+[\\w. ]+[+)]|\\.\\w+\\()((?:[^\"\\\\\\n]|\\\\[^\\n]){5,4096})\"|[bu]?'(?![ \\t]|[)\\],;]+(?:[\\x00-\\x20\"]|\\\\n)|\\+[\\w. ]+[+)]|\\.\\w+\\()((?:[^'\\\\\\n]|\\\\[^\\n]){5,4096})'|\\\\{1,7}\"(?![ \\t]|[)\\],;]+(?:[\\x00-\\x20\"]|\\\\n)|\\+[\\w. ]+[+)]|\\.\\w+\\()((?:[^\"\\\\\\n]|\\\\{1,8}[^\"\\\\\\n]){5,4096})\\\\{1,7}\"|(?!-)((?:(?![\"'`\\\\&;,)\\]}<])[!-\\u1fff]|\\\\(?![nrt\"'\\\\\\x00-\\x20]|u001|x1[bB]|033)|[&;,)\\]}<](?![&;,)\\]}]{0,4}(?:[\\x00-\\x20\"'`\\\\]|(?![\\s\\S]))|[\\w -]{1,30}=|/\\w+>)){3,4096}))",
      "ignore_case": false,
      "not_within": "",
      "reach": 0,
      "generated": false
    },
    {
      "kind": "assignment",
      "cue": "(?:key|[?&]sig|-signature|auth|pass|token|secret|credential)[\\w-]{0,30}(?:\\\\*[\"']\\]?)?(?:[ \\t]*[:=]|\\x1b|\\\\+(?:u001b|x1b|033|e\\[))[ >=\\\\\"'\\x02]*(?:[\\w+/=%.~-]{16}|\\[|\\x1b)",
      "pattern": "(?:(?<=[\\w.?&-])key|[?&]sig|-signature|auth|authorization|pass(?:w(?:or)?d)?|token|secret|credentials?)(?:[_-](?!(?:FILES?|PATHS?|DIR|UR[LI]|ENDPOINT|NAMES?|IDS?|ARN|TYPES?|KIND|ENV|VAR|HEADER|FIELD|PARAM|PREFIX|SUFFIX|LEN|LENGTH|SIZE|COUNT|LIMIT|MAX|MIN|TTL|TIMEOUT|EXPIR[A-Z]+|MODE|METHOD|FORMAT|ALGORITHM|RE|REGEX|PATTERN|PROMPT|LABEL|ERROR|MESSAGE|ENABLED|REQUIRED|STORE|PROVIDER|BACKEND|ADDRESS|FINGERPRINT)(?![A-Z]))[A-Z0-9]{1,20}){0,3}(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}(?:\\\\{0,7}[\"']\\]?)?(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}[ \\t]{0,40}(?::=|=>|(?:: ?(?:str|string) )?=|:)(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}[ \\t]{0,40}(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}(?:\\\\{0,7}[\"']|\\x02)?([\\w+/=%.~-]{16,8192})(?![\\w(\\[])",
      "ignore_case": true,
      "not_within": "(?:page|next|continuation|sync|cursor|cancel|cancellation|start|stop|first|last|second|(?<![a-z])(?:prev|max|[beu]os|pad|unk|sep|cls|mask|end))[_-]?token|(?:public|publishable|primary|foreign|sort|partition|cache|idempotency|object|websocket|routing|project|issue|(?<![a-z])(?:pub|gpg|host|row))[_-]?key|(?:should|must)[_-]?pass|session_?key",
      "reach": 0,
      "generated": true
    },
    {
      "kind": "assignment",
      "cue": "_key[\\w-]{0,30}(?:\\\\*[\"']\\]?)?(?:[ \\t]*[:=]|\\x1b|\\\\+(?:u001b|x1b|033|e\\[))[ >=\\\\\"'\\x02]*[a-z0-9]{10}",
      "pattern": "_key(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}(?:\\\\{0,7}[\"']\\]?)?(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}[ \\t]{0,40}(?::=|=>|(?:: ?(?:str|string) )?=|:)(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}[ \\t]{0,40}(?:(?:\\x1b|\\\\+(?:u001[bB]|x1[bB]|033|e))\\[[\\d;]{0,20}[mK]){0,4}(?:\\\\{0,7}[\"']|\\x02)((?=[a-z]*\\d)(?=\\d*[a-z])[a-z0-9]{10,200})(?=\\\\{0,7}[\"']|(?![\\s\\S]))",
      "ignore_case": true,
      "not_within": "(?:page|next|continuation|sync|cursor|cancel|cancellation|start|stop|first|last|second|(?<![a-z])(?:prev|max|[beu]os|pad|unk|sep|cls|mask|end))[_-]?token|(?:public|publishable|primary|foreign|sort|partition|cache|idempotency|object|websocket|routing|project|issue|(?<![a-z])(?:pub|gpg|host|row))[_-]?key|(?:should|must)[_-]?pass",
      "reach": 0,
      "generated": false
    },
    {
      "kind": "assignment",
      "cue": "(?:_key|_token|_secret|_password) [\\w+/=-]{16}",
      "pattern": "[A-Za-z_]{4,9} ([\\w+/=-]{16,8192})",
      "ignore_case": false,
      "not_within": "(?:page|next|continuation|sync|cursor|cancel|cancellation|start|stop|first|last|second|(?<![a-z])(?:prev|max|[beu]os|pad|unk|sep|cls|mask|end))[_-]?token|(?:public|publishable|primary|foreign|sort|partition|cache|idempotency|object|websocket|routing|project|issue|(?<![a-z])(?:pub|gpg|host|row))[_-]?key|(?:should|must)[_-]?pass",
      "reach": 0,
      "generated": true
    },
    {
      "kind": "assignment",
      "cue": "\\(\\\\?[\"'][A-Z_]{0,40}(?:API_KEY|SECRET_KEY|_PASS|PASSWORD|TOKEN|SECRET)\\\\?[\"'], ",
      "pattern": "\\(\\\\?[\"'][A-Z_]{5,50}\\\\?[\"'], (?!\\\\?[\"'][A-Z_]+\\\\?[\"'])(?:[bu]?\"(?![ \\t]|[)\\],;]+(?:[\\x00-\\x20\"]|\\\\n)|\\+[\\w. ]+[+)]|\\.\\w+\\()((?:[^\"\\\\\\n]|\\\\[^\\n]){5,4096})\"|[bu]?'(?![ \\t]|[)\\],;]+(?:[\\x00-\\x20\"]|\\\\n)|\\+[\\w. ]+[+)]|\\.\\w+\\()((?:[^'\\\\\\n]|\\\\[^\\n]){5,4096})'|\\\\{1,7}\"(?![ \\t]|[)\\],;]+(?:[\\x00-\\x20\"]|\\\\n)|\\+[\\w. ]+[+)]|\\.\\w+\\()((?:[^\"\\\\\\n]|\\\\{1,8}[^\"\\\\\\n]){5,4096})\\\\{1,7}\")\\)",
      "ignore_case": false,
      "not_within": "",
      "reach": 0,
      "generated": false
    }
  ]
};
