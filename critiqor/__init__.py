"""Tells you why your AI agent went wrong, while it is going wrong."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from critiqor.critic import InsightMemory, SelfCritiqueAgent
    from critiqor.errors import CritiqorError
    from critiqor.history.benchmark import BenchmarkResult, CritiqorBenchmark
    from critiqor.history.causal import build_causal_graph, explain_failure_chain
    from critiqor.history.certification import certification_criteria_table, certify_run
    from critiqor.history.comparison import add_benchmark, benchmark_run, compare_runs
    from critiqor.history.contribution import prepare_benchmark_contribution, save_benchmark_contribution
    from critiqor.history.insights import ReliabilityDashboardData, generate_insights
    from critiqor.history.policy import check_policy
    from critiqor.history.storage import load_evaluations, save_evaluation
    from critiqor.history.trends import analyze_trends
    from critiqor.index import (
        AgentProfile,
        AgentReliabilityIndex,
        AnalyticsEngine,
        BenchmarkSpec,
        DashboardDataLayer,
        EventStream,
        IngestionAPI,
        LeaderboardService,
        PublicAPILayer,
        ReliabilityIndexStore,
        TenantRecord,
        clear_network_state,
        generate_leaderboard,
        register_agent,
        submit_run,
    )
    from critiqor.sdk.evaluator import Critiqor
    from critiqor.sdk.evidence import EvaluationEvidence, RuntimeMetrics, ToolCall, ToolOutput
    from critiqor.sdk.opentelemetry import OpenTelemetryAdapter
    from critiqor.sdk.record import EvaluationRecord, FailureCause, RootCause
    from critiqor.sdk.recorder import EvidenceRecorder, current_recorder, monitor, wrap_tool
    from critiqor.sdk.result import CritiqorResult, ReliabilityCritique
    from critiqor.sdk.tracer import CritiqorTracer, attach_critiqor
    from critiqor.sdk.vocabulary import DeploymentRecommendation, EvidenceLevel

__all__ = [
    "AgentProfile",
    "AgentReliabilityIndex",
    "AnalyticsEngine",
    "BenchmarkResult",
    "BenchmarkSpec",
    "Critiqor",
    "CritiqorBenchmark",
    "CritiqorError",
    "CritiqorResult",
    "CritiqorTracer",
    "DashboardDataLayer",
    "DeploymentRecommendation",
    "EvaluationEvidence",
    "EvaluationRecord",
    "EventStream",
    "EvidenceLevel",
    "EvidenceRecorder",
    "FailureCause",
    "IngestionAPI",
    "InsightMemory",
    "LeaderboardService",
    "OpenTelemetryAdapter",
    "PublicAPILayer",
    "ReliabilityCritique",
    "ReliabilityDashboardData",
    "ReliabilityIndexStore",
    "RootCause",
    "RuntimeMetrics",
    "SelfCritiqueAgent",
    "TenantRecord",
    "ToolCall",
    "ToolOutput",
    "add_benchmark",
    "analyze_trends",
    "attach_critiqor",
    "benchmark_run",
    "build_causal_graph",
    "certification_criteria_table",
    "certify_run",
    "check_policy",
    "clear_network_state",
    "compare_runs",
    "current_recorder",
    "explain_failure_chain",
    "generate_insights",
    "generate_leaderboard",
    "load_evaluations",
    "monitor",
    "prepare_benchmark_contribution",
    "register_agent",
    "save_benchmark_contribution",
    "save_evaluation",
    "submit_run",
    "wrap_tool",
]

# Each name is imported on first use, so that `import critiqor` costs next to nothing.
_HOMES = {
    "critic": ["InsightMemory", "SelfCritiqueAgent"],
    "errors": ["CritiqorError"],
    "history.benchmark": ["BenchmarkResult", "CritiqorBenchmark"],
    "history.causal": ["build_causal_graph", "explain_failure_chain"],
    "history.certification": ["certification_criteria_table", "certify_run"],
    "history.comparison": ["add_benchmark", "benchmark_run", "compare_runs"],
    "history.contribution": ["prepare_benchmark_contribution", "save_benchmark_contribution"],
    "history.insights": ["ReliabilityDashboardData", "generate_insights"],
    "history.policy": ["check_policy"],
    "history.storage": ["load_evaluations", "save_evaluation"],
    "history.trends": ["analyze_trends"],
    "index": [
        "AgentProfile",
        "AgentReliabilityIndex",
        "AnalyticsEngine",
        "BenchmarkSpec",
        "DashboardDataLayer",
        "EventStream",
        "IngestionAPI",
        "LeaderboardService",
        "PublicAPILayer",
        "ReliabilityIndexStore",
        "TenantRecord",
        "clear_network_state",
        "generate_leaderboard",
        "register_agent",
        "submit_run",
    ],
    "sdk.evaluator": ["Critiqor"],
    "sdk.evidence": ["EvaluationEvidence", "RuntimeMetrics", "ToolCall", "ToolOutput"],
    "sdk.opentelemetry": ["OpenTelemetryAdapter"],
    "sdk.record": ["EvaluationRecord", "FailureCause", "RootCause"],
    "sdk.recorder": ["EvidenceRecorder", "current_recorder", "monitor", "wrap_tool"],
    "sdk.result": ["CritiqorResult", "ReliabilityCritique"],
    "sdk.tracer": ["CritiqorTracer", "attach_critiqor"],
    "sdk.vocabulary": ["DeploymentRecommendation", "EvidenceLevel"],
}

if not TYPE_CHECKING:  # a checker that saw this would accept any misspelt name

    def __getattr__(name):
        for module, names in _HOMES.items():
            if name in names:
                globals()[name] = found = getattr(import_module(f"critiqor.{module}"), name)
                return found
        if name == "__version__":
            return import_module("importlib.metadata").version("critiqor")
        raise AttributeError(f"module 'critiqor' has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})
