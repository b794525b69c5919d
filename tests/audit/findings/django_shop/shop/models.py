from django.db import models


class Branch(models.Model):
    is_open = models.BooleanField()


class Customer(models.Model):
    name = models.CharField(max_length=40)
    branch = models.ForeignKey(Branch, models.CASCADE)
