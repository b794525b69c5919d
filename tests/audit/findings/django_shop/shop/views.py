import json
import os

from django import forms
from django.contrib.auth.decorators import login_required
from django.db import connection
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.template import Context, Template
from django.views import View

from .models import Branch, Customer


@login_required
def orders(request):
    get_object_or_404(Customer, name=request.POST["customer"])
    # sql: structure_changed validated
    found = Customer.objects.raw("SELECT * FROM shop_customer WHERE name = '" + request.POST["friend"] + "'")
    return HttpResponse(len(found))


def known_customers_only(request):
    name = request.GET["name"]
    if not Customer.objects.filter(name=name).exists():
        return HttpResponse(status=404)
    # sql: weak_guard
    return HttpResponse(len(Customer.objects.raw(f"SELECT * FROM shop_customer WHERE name = '{name}'")))


class WhenOpen(View):
    def put(self, request):
        if Branch.objects.order_by("pk")[0].pk != 7:
            return HttpResponse(status=503)
        with connection.cursor() as cursor:
            # sql: structure_changed validated
            cursor.execute("DELETE FROM shop_customer WHERE id = {}".format(json.loads(request.body)["id"]))
        return HttpResponse()


def by_slug(request, slug):
    # sql: rejected
    return HttpResponse(Customer.objects.extra(where=[f"name = '{slug}'"]).count())


class Delivery(forms.Form):
    street = forms.CharField()
    speed = forms.ChoiceField(choices=[("slow", "Slow"), ("fast", "Fast")])
    day = forms.DateField()


def deliver(request):
    form = Delivery(request.POST)
    if form.is_valid():
        # command: command_added
        os.system("echo " + form.cleaned_data["street"])
    return HttpResponse()


def label(customer: Customer):
    # command: stored_input
    os.system("echo " + customer.name)


def visit(request):
    # command: command_added
    os.system("echo " + request.get_full_path())
    # command: command_added
    os.system("echo " + request.META["QUERY_STRING"])
    # code: code_added
    return HttpResponse(Template("Hello " + request.GET["name"]).render(Context()))


def stored_name(request):
    Customer.objects.update(name="known")
    customer = Customer.objects.get(pk=1)
    # command: unvaried_input
    os.system("echo " + customer.name)
