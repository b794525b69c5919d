import json
import math

import pytest
from smolagents import ChatMessage, CodeAgent, Model, tool
from smolagents.local_python_executor import InterpreterError

import husk
from husk.smolagents import HuskExecutor, read_answer


class Scripted(Model):
    def __init__(self, *steps):
        super().__init__()
        self.steps = iter(steps)

    def generate(self, messages, **_):
        return ChatMessage(role="assistant", content=f"Thought: go on.\n<code>\n{next(self.steps)}\n</code>")


@tool
def double(number: int) -> int:
    """Doubles a number.

    Args:
        number: Any number.
    """
    return 2 * number


@tool
def hypotenuse(a: float, b: float) -> float:
    """Measures a right triangle.

    Args:
        a: One leg.
        b: The other.
    """
    return math.hypot(a, b)


def agent_for(*steps, **options):
    return CodeAgent([double], Scripted(*steps), executor=HuskExecutor(**options), verbosity_level=-1)


def test_a_two_step_agent_keeps_its_variables_in_the_sandbox_and_can_run_again(containers):
    steps = [
        "import os\nx = double(start)\nprint(os.getuid())\nx",
        "final_answer({1: (x, {'a'})})",
        "final_answer(range(x))",
    ]
    with agent_for(*steps) as agent:
        assert agent.run("Double it.", additional_args={"start": 21}) == {1: (42, {"a"})}
        assert (
            agent.memory.steps[1].observations == "Execution logs:\n65534\nLast output from code snippet:\n42"
        )
        assert agent.run("Once more.") == "range(0, 42)"
    assert not containers.left()


def test_the_model_reads_what_went_wrong_and_gets_its_tools_back():
    steps = [
        "print('before')\n1 / 0",
        "while True: pass",
        "import os\nos._exit(3)",
        "final_answer(double(start))",
    ]
    with agent_for(*steps, timeout=1) as agent:
        assert agent.run("Fail.", additional_args={"start": 2}) == 4
    raised, stuck, crashed, _ = agent.memory.steps[1:]
    assert "ZeroDivisionError" in raised.error.message
    assert "before" in raised.observations
    assert "timed_out" in stuck.error.message
    assert "lost" in crashed.observations


def test_a_variable_that_the_image_cannot_load_is_the_callers_error():
    with agent_for() as agent, pytest.raises(husk.InvalidInputError, match="No module named 'smolagents'"):
        agent.run("Use it.", additional_args={"message": ChatMessage(role="user")})


def test_a_forged_answer_is_never_unpickled_nor_given_to_any_decoder_but_pngs():
    with pytest.raises(json.JSONDecodeError):
        read_answer(b"pickle:gAVLAS4=")
    with pytest.raises(InterpreterError, match="isn't a PNG"):
        read_answer(b'safe:{"__type__": "PIL.Image", "data": "JSFQUw=="}')


@pytest.fixture(scope="module")
def executor():
    made = HuskExecutor()
    yield made
    made.cleanup()


def answer_of(executor, *steps, **variables):
    agent = CodeAgent(
        [double, hypotenuse], Scripted(*steps), executor=executor, max_steps=len(steps), verbosity_level=-1
    )
    answer = agent.run("Go.", additional_args=variables)
    assert [step.error for step in agent.memory.steps[1:]] == [None] * len(steps)
    return answer


@pytest.mark.parametrize(
    "steps",
    [
        ["try:\n    final_answer(7)\nexcept:\n    final_answer('failed')"],
        ["try:\n    final_answer(7)\nexcept:\n    print('failed')"],
        ["final_answer = 7", "final_answer(7)"],
        ["final_answer = 7", "print(1)", "final_answer(final_answer)"],
        ["def final_answer(answer): print(answer)", "final_answer(answer=7)"],
        ["math = 'a subject'", "final_answer(hypotenuse(7, 0))"],
    ],
)
def test_a_models_slips_neither_change_its_answer_nor_break_its_tools(executor, steps):
    assert answer_of(executor, *steps) == 7


def test_sending_the_tools_replaces_no_variable_that_is_named_like_a_module(executor):
    assert answer_of(executor, "final_answer([queue, time])", queue=[1], time=2) == [[1], 2]
    answer_of(executor, "from datetime import datetime", "final_answer(0)")
    assert answer_of(executor, "final_answer(datetime(2020, 1, 2).day + re.I)") == 4


def test_an_answer_that_json_refuses_comes_as_its_str(executor):
    assert answer_of(executor, "loop = []\nloop.append(loop)\nfinal_answer(loop)") == "[[...]]"


def test_an_answer_keeps_its_shape_around_a_part_that_is_not_plain(executor):
    step = "final_answer({'counts': collections.Counter('aab'), 'span': [range(2)]})"
    assert answer_of(executor, step) == {"counts": {"a": 2, "b": 1}, "span": ["range(0, 2)"]}
