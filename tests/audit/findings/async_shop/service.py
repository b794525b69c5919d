import connexion

app = connexion.FlaskApp(__name__)
app.add_api("openapi.yaml")

if __name__ == "__main__":
    app.run()
