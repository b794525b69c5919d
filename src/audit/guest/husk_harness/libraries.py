"""What is known of the names that the repo doesn't define, for origins.py. Any other gives foreign text."""

import datetime
import pathlib
import re

#: Their results hold no text that anyone chose.
HARMLESS = re.compile(
    r"(builtins\.(int|float|bool|len|round|abs|sum|range|hash|ord|__\w+__)|decimal\.Decimal"
    r"|(uuid|time|datetime|hashlib|math|ipaddress)\..*"
    r"|os\.(getcwd|getpid|sep|linesep|devnull|curdir)|sys\.(executable|platform)|shutil\.which|re\.[A-Z]+"
    r"|django\.utils\.timezone\..*)"
)
#: Their results are made of their arguments alone.
PURE = re.compile(
    r"builtins\.(str|bytes|repr|ascii|format|list|tuple|set|frozenset|dict|sorted|reversed|map|filter|zip"
    r"|enumerate|min|max|next|iter|vars|getattr)(\..*)?|os\.(path\.(?!expandvars).*|fspath|fsdecode|fsencode)"
    r"|(re|shlex|pipes|pathlib|posixpath|textwrap|itertools|html|string|random|secrets|tempfile)\..*"
    r"|(urllib\.parse|http\.cookies|markupsafe)\..*|json\.(loads?|dumps)|ast\.(parse|literal_eval)"
    r"|builtins\.compile|io\.(Bytes|String)IO|base64\.\w+encode|psycopg2?\.(sql|extensions)\..*"
    r"|sqlalchemy\.(sql\.)?(text|bindparam|column|table|select|func\..*|and_|or_|asc|desc)"
    r"|werkzeug\.(utils|security)\..*|django\.utils\.(text|html|_os)\..*"
    r"|pymysql\.converters\..*"
)
INPUTS = re.compile(r"builtins\.input|sys\.(argv|stdin).*|(flask|connexion)\.(request|session).*")
PURE_METHODS = {
    *(
        name
        for kind in (str, bytes, list, dict, set, pathlib.PurePath, re.Match, re.Pattern, datetime.datetime)
        for name in dir(kind)
    ),
    *(
        "resolve",
        "absolute",
        "expanduser",
        "substitute",
        "safe_substitute",
        "as_string",
        "getvalue",
        "model_dump",
    ),
    *("where", "order_by", "limit", "bindparams", "select", "load"),
} - {"translate"}
#: They read a request, and on any other object its receiver is a gap already.
REQUEST_METHODS = re.compile(
    "read|readline|text|json|post|form|body|dict|to_dict|get(list|all|one|_json|_data|_host|_full_path)|build_absolute_uri"
)
#: They neither keep nor change a container that they are given.
READERS = re.compile(
    r"join|format(_map)?|(starts|ends)with|execute\w*|fetch\w*|raw|run|call|check_(call|output)|Popen|print|dumps?"
    r"|debug|info|warning|error|exception|any|all|isinstance|jsonify|render(_template)?|JsonResponse|add_argument"
    r"|is(sub|super)set|isdisjoint|intersection|difference|union|deepcopy|\w+(Error|Exception)"
)
#: They are made of their arguments, whatever connection they belong to.
ESCAPING = ("escape", "escape_string", "literal", "mogrify", "quote_name")
HARMLESS_ATTRIBUTES = (
    "root_path",
    "instance_path",
    "static_folder",
    "remote_addr",
    "client_address",
    "hexdigest",
    "strftime",
    "isoformat",
)
#: A handler has these from its request, and a request has those from the server.
REQUEST_PARTS = (
    "path",
    "headers",
    "rfile",
    "requestline",
    "request",
    "kwargs",
    "cleaned_data",
    "validated_data",
)
SERVER_PARTS = ("user", "app", "state", "auth")
