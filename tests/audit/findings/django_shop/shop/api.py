import os

from rest_framework import serializers
from rest_framework.decorators import api_view, permission_classes
from rest_framework.permissions import IsAuthenticated
from rest_framework.response import Response


class Parcel(serializers.Serializer):
    label = serializers.CharField()
    weight = serializers.IntegerField(min_value=5)


@api_view(["POST"])
@permission_classes([IsAuthenticated])
def send(request):
    parcel = Parcel(data=request.data)
    parcel.is_valid(raise_exception=True)
    # command: command_added
    os.system("echo " + parcel.validated_data["label"])
    return Response()
