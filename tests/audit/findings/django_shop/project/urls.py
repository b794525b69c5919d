from django.urls import path, re_path
from shop import views

urlpatterns = [
    path("orders/", views.orders),
    path("known/", views.known_customers_only),
    path("open/", views.WhenOpen.as_view()),
    re_path(r"^slug/(?P<slug>[a-z]+)/$", views.by_slug),
]
