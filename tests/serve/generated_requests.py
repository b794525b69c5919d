"""Has schemathesis make requests from the OpenAPI document.  generated_requests.py HUSK SCHEMATHESIS"""

import subprocess
import sys

from started import server

# A body that the schema allows can still be refused, as for a limit above the server's.
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,"
    "ignored_auth,unsupported_method,use_after_free"
)

husk, schemathesis = sys.argv[1:]
with server(husk, "--reuse", "--timeout=2", "--idle-timeout=30") as served:
    command = [schemathesis, "run", f"http://127.0.0.1:{served.port}/openapi.json", "--checks", CHECKS]
    command += [
        "--header",
        f"Authorization: Bearer {served.token}",
        "--max-examples=50",
        "--request-timeout=60",
    ]
    subprocess.run(command, cwd=served.folder, check=True)
