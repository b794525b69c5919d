"""Starts a Django project on a scratch database: its settings, migrations and fixtures, and a user."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from importlib import import_module
from typing import Any

from .. import importing, inputs, plan, recorder, sources, warmth
from ..sinks import sqlite
from . import django_rows

booted = False
user: Any = None


def is_used_by(path: str) -> bool:
    return bool(re.search(rb"^\s*(from|import) (django|rest_framework)\b", sources.read(path), re.M))


def is_missed_by(error: BaseException) -> bool:
    return not booted and type(error).__name__ in ("ImproperlyConfigured", "AppRegistryNotReady")


def _find_settings(near: str) -> None:
    """Sets DJANGO_SETTINGS_MODULE, if it is unset and the repo has settings, and moves to the project."""
    for path in sources.mentioning("DJANGO_SETTINGS_MODULE", near):
        named = re.search(rb"""DJANGO_SETTINGS_MODULE["']\s*[,\]]\s*=?\s*["']([\w.]+)""", sources.read(path))
        if named and path.endswith("manage.py"):
            os.environ.setdefault("DJANGO_SETTINGS_MODULE", named[1].decode())
            os.chdir(os.path.dirname(os.path.join(plan.REPO, path)))
            sys.path.insert(0, os.getcwd())
            return
    for path in sources.mentioning("INSTALLED_APPS", near):
        if re.search(rb"^INSTALLED_APPS\b", sources.read(path), re.M):
            os.environ.setdefault("DJANGO_SETTINGS_MODULE", importing.enter(path))
            return


def _configure(near: str) -> Any:
    settings = import_module("django.conf").settings
    _find_settings(near)
    if "DJANGO_SETTINGS_MODULE" not in os.environ:
        recorder.note("the repo has no Django settings, so plain ones stood in")
        app = importing.enter(near).rpartition(".")[0]
        own = [f"django.contrib.{name}" for name in ("auth", "contenttypes")]
        templates = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}]
        settings.configure(INSTALLED_APPS=own + [app] * bool(app), TEMPLATES=templates, SECRET_KEY="husk")
    sqlite.stand_in_for(settings.DATABASES.get("default", {}).get("ENGINE", "sqlite"))
    # In memory, so that each trial's fork has a copy of its own.
    scratch = {"ENGINE": "django.db.backends.sqlite3", "NAME": "file:husk?mode=memory&cache=shared"}
    settings.DATABASES = {alias: dict(scratch) for alias in {"default", *settings.DATABASES}}
    settings.ALLOWED_HOSTS, settings.DEBUG = ["*"], False
    settings.CACHES = {
        name: {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"} for name in settings.CACHES
    }
    settings.EMAIL_BACKEND = "django.core.mail.backends.locmem.EmailBackend"
    # Others need `collectstatic` to have run.
    static = "django.contrib.staticfiles.storage.StaticFilesStorage"
    if hasattr(settings, "STORAGES"):
        settings.STORAGES["staticfiles"] = {"BACKEND": static}
    vars(settings._wrapped)["STATICFILES_STORAGE"] = static
    return settings


def _fill_database() -> None:
    command = import_module("django.core.management").call_command
    try:
        command("migrate", run_syncdb=True, verbosity=0, skip_checks=True)
    except Exception as error:
        recorder.note(
            f"the migrations failed, so tables came from the models: {recorder.describe_error(error)}"
        )
    connection = import_module("django.db").connection
    tables = set(connection.introspection.table_names())
    for model in import_module("django.apps").apps.get_models():
        if model._meta.db_table not in tables and not model._meta.proxy:
            with contextlib.suppress(Exception), connection.schema_editor() as editor:
                editor.create_model(model)
    sqlite.has_schema = True
    for path in (*sources.files(".json"), *sources.files(".yaml"), *sources.files(".xml")):
        if "fixtures" in path.split("/"):
            with contextlib.suppress(Exception):
                command("loaddata", os.path.join(plan.REPO, path), verbosity=0, skip_checks=True)
                recorder.note(f"loaded the fixture {path}")


def _keep_templates_warm() -> None:
    templates = import_module("django.template")
    find = templates.Engine.find_template

    def find_and_note(self: Any, name: str, *given: Any, **options: Any) -> Any:
        if not inputs.slots_in(str(name)):
            warmth.used.append(("template", str(name)))
        return find(self, name, *given, **options)

    templates.Engine.find_template = find_and_note
    warmth.loaders["template"] = import_module("django.template.loader").get_template


def boot(near: str) -> None:
    global booted, user
    settings = _configure(near)
    import_module("django").setup()
    booted = True
    _fill_database()
    if "django.contrib.auth" in settings.INSTALLED_APPS:
        model = import_module("django.contrib.auth").get_user_model()
        with contextlib.suppress(Exception):
            user = django_rows.make(model, {model: {"is_staff": True, "is_superuser": True}})
    django_rows.install()
    _keep_templates_warm()
    try:
        if getattr(settings, "ROOT_URLCONF", None):
            import_module("django.urls").get_resolver().reverse_dict  # noqa: B018
    except Exception as error:
        recorder.note(f"the URL patterns didn't load: {recorder.describe_error(error)}")
