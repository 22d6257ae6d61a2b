"""What holds for every Python framework. A subclass gives `build` and `run_natively(agent, prompt)`."""

import asyncio
import json

import pytest

from critiqor import Critiqor, attach_critiqor, monitor, wrap_tool
from tests.frameworks import shop


class Contract:
    framework = None

    def test_a_healthy_run_is_clean(self):
        evaluator = Critiqor.auto_attach(self.build(shop.find_order))
        result = evaluator.run(shop.HEALTHY)
        shop.assert_healthy(result.diagnosis)
        assert evaluator.framework == self.framework
        assert (result.answer, result.confidence) == (shop.ANSWER, 100)
        assert [call.args for call in result.evidence.tool_calls] == [{"order": "B2"}, {"order": "C3"}]
        assert result.evidence.tool_outputs[0].output == "Order B2 is in Leeds."

    def test_a_loop_is_found(self):
        result = Critiqor.auto_attach(self.build(shop.find_order)).run(shop.LOOPING)
        shop.assert_looping(result.diagnosis)
        assert result.deployment_recommendation == "unsafe_for_production"

    def test_each_run_of_one_agent_is_evaluated_by_itself(self):
        evaluator = Critiqor.auto_attach(self.build(shop.find_order))
        shop.assert_looping(evaluator.run(shop.LOOPING).diagnosis)
        shop.assert_healthy(evaluator.run(shop.HEALTHY).diagnosis)

    def test_a_call_to_an_unknown_tool_is_a_failed_call(self):
        result = Critiqor.auto_attach(self.build(shop.find_order)).run(shop.STUMBLING)
        shop.assert_captured_once(result.diagnosis, calls=2, failed=1)

    async def test_concurrent_runs_stay_apart(self):
        runs = [
            Critiqor.auto_attach(self.build(shop.find_order)).arun(p) for p in (shop.HEALTHY, shop.LOOPING)
        ]
        healthy, looping = await asyncio.gather(*runs)
        shop.assert_healthy(healthy.diagnosis)
        shop.assert_looping(looping.diagnosis)

    def test_the_frameworks_own_way_to_run_is_stored_as_a_run(self, tmp_path):
        agent = self.build(shop.find_order)
        attach_critiqor(agent)
        with monitor(runs_dir=tmp_path) as recorder:
            self.run_natively(agent, shop.LOOPING)
        shop.assert_looping(recorder.diagnosis)
        assert recorder.diagnosis.source.framework == self.framework
        assert recorder.diagnosis.title == shop.LOOPING

    def test_a_tracer_keeps_the_evidence_until_it_is_detached(self):
        agent = self.build(shop.find_order)
        with attach_critiqor(agent) as tracer:
            self.run_natively(agent, shop.HEALTHY)
            evidence = json.loads(json.dumps(tracer.finish().to_dict()))
        shop.assert_healthy(Critiqor().evaluate(**evidence).diagnosis)
        assert evidence["response"] == shop.ANSWER
        with monitor() as recorder:
            self.run_natively(agent, shop.LOOPING)
        assert recorder.evidence().tool_calls == tracer.finish().tool_calls == []

    def test_attaching_twice_and_wrapping_the_tool_records_once(self):
        agent = self.build(wrap_tool("find_order", shop.find_order))
        with attach_critiqor(agent):
            shop.assert_healthy(Critiqor.auto_attach(agent).run(shop.HEALTHY).diagnosis)

    def test_a_provider_error_reaches_the_caller_and_the_evidence(self):
        evaluator = Critiqor.auto_attach(self.build(shop.find_order))
        with pytest.raises(Exception, match="Incorrect API key"), monitor() as recorder:
            evaluator.run(shop.REFUSED)
        (error,) = recorder.evidence().metrics.errors
        assert "Incorrect API key" in error

    def guarded(self, folder, settings, prompt):
        """The orders that the tool was really asked for, and the diagnosis."""
        asked = []

        def find_order(order: str) -> str:
            """Says where an order is."""
            asked.append(order)
            return shop.find_order(order)

        (folder / "critiqor.toml").write_text(f'guard.mode = "on"\n{settings}')
        evaluator = Critiqor.auto_attach(self.build(find_order))
        recorder = monitor(runs_dir=folder, config=folder / "critiqor.toml")
        with pytest.raises(Exception, match=r"Critiqor (stopped|refused|ended)"), recorder:
            evaluator.run(prompt)
        return asked, recorder.diagnosis

    def test_a_budget_holds(self, tmp_path):
        asked, diagnosis = self.guarded(tmp_path, "budgets = [{ tokens = 200 }]", shop.HEALTHY)
        assert (asked, diagnosis.metrics.model_calls) == (["B2"], 2)
        assert [act.act for act in diagnosis.guard] == ["stopped"]

    def test_a_loop_is_refused(self, tmp_path):
        asked, diagnosis = self.guarded(tmp_path, "detectors.tool_loop.failures = 3", shop.ENDLESS)
        assert len(asked) == 3
        assert diagnosis.guard[0].act == "refused"
