openapi: 3.0.0
info: {title: Shop, version: "1"}
servers: [{url: /v1}]
paths:
  /items:
    post:
      operationId: operations.add
      requestBody:
        content:
          application/json:
            schema: {type: object, required: [name], properties: {name: {type: string}}}
      responses: {"200": {description: Added}}
  /items/{number}:
    get:
      operationId: operations.show
      parameters: [{name: number, in: path, required: true, schema: {type: integer}}]
      responses: {"200": {description: The item}}
