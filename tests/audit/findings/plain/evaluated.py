import ast
import base64
import io
import marshal
import pickle


def evaluates(text):
    # code: code_added needs_review
    return eval(text, {"__builtins__": {}})


def imports(version):
    # code: code_added
    exec(f"import plugin_v{version}")


def in_a_string(name):
    # code: code_added
    code = compile(f"greeting = 'hello {name}'", "<greeting>", "exec")
    exec(code)


def quoted_by_repr(name):
    # code: neutralised
    exec(f"greeting = {name!r}")


def passed_as_a_variable(name):
    # code: never_flowed
    return eval("name.upper()", {"name": name})


def only_a_literal(text):
    # code: neutralised
    return ast.literal_eval(text)


def short_code(text):
    if len(text) < 8:
        # code: weak_guard
        return eval(text)
    return None


def unpickles(token):
    # load: object_chosen
    return pickle.loads(base64.b64decode(token))


def unpickles_a_file(file):
    # load: object_chosen
    return pickle.load(file)


def unmarshals(data: bytes):
    # load: object_chosen
    return marshal.loads(data)


class NoClasses(pickle.Unpickler):
    def find_class(self, module, name):
        raise pickle.UnpicklingError(name)


class AnyBuiltIn(pickle.Unpickler):
    def find_class(self, module, name):
        if module != "builtins":
            raise pickle.UnpicklingError(name)
        return super().find_class(module, name)


def restricted(data: bytes):
    # load: neutralised
    return NoClasses(io.BytesIO(data)).load()


def hardly_restricted(data: bytes):
    # load: object_chosen
    return AnyBuiltIn(io.BytesIO(data)).load()


def own_file():
    with open(__file__, "rb") as file:
        # load: unvaried_input
        return pickle.load(file)
