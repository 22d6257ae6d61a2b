import re

from critiqor.critic.evaluator import Case, Evaluator, Outcome

_SEARCHES = re.compile(
    r"search|brows|fetch|retriev|look_?up|crawl|scrape|surf|web(?!_?hook|socket)|wiki|google|tavily|duckduckgo|query|grep",
    re.IGNORECASE,
)
_PLAIN = str.maketrans("’\xa0", "' ")
_FETCHES_BY_SHELL = re.compile(r"\b(?:curl|wget)\b")
_IGNORANCE = re.compile(
    r"\bI (?:do not|don't) know\b|\bI(?: am|'m) not (?:aware|familiar)\b"
    r"|\bI (?:have no|(?:do not|don't) have) (?:any |access to )?"
    r"(?:(?:real-time|current|up-to-date|live|the latest) (?:data|news|information)|information|idea)\b"
    r"|\bmy (?:knowledge|training)(?: data)? cut-?off|\bas of my last (?:knowledge )?(?:update|training)"
    r"|\bI (?:cannot|can't|am unable to) (?:browse|access the (?:internet|web))",
    re.IGNORECASE,
)


class SearchUse(Evaluator):
    """An agent that did not know, or needed fresh facts, searched."""

    def evaluate(self, case: Case) -> Outcome:
        admissions = [reply for reply in case.of("reply") if _IGNORANCE.search(reply.text.translate(_PLAIN))]
        if not (admissions or case.needs_fresh_facts):
            return Outcome("not_applicable", "Nothing called for a search.")
        need = "The agent said that it did not know" if admissions else "The case needs fresh facts"
        searches = [name for name in (*case.tools_used, *case.agents) if _SEARCHES.search(name)]
        searches += [call.tool for call in case.of("call") if _FETCHES_BY_SHELL.search(call.text)]
        if searches:
            return Outcome.of(True, f"{need}, and it searched with {searches[0]}.", admissions)
        reason = f"{need}, and it never searched."
        if case.tools_offered and not any(map(_SEARCHES.search, case.tools_offered)):
            reason += " No search tool was on offer: give it one."
        return Outcome.of(False, reason, admissions)
