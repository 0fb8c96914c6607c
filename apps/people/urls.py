from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from apps.people import account_views, sign_in_views
from apps.people.removal import views as removal
from apps.people.second_factor import views as second_factor
from apps.people.tokens import views as tokens

urlpatterns = [
    path("sign-in/", sign_in_views.SignIn.as_view(), name="sign-in"),
    path("sign-in/code/", sign_in_views.enter_code, name="sign-in-code"),
    path("sign-in/forgotten/", sign_in_views.forgotten, name="forgotten-password"),
    path("reset/<str:secret>/", sign_in_views.reset, name="reset-password"),
    path("account/", account_views.account, name="account"),
    path("account/email/<str:secret>/", account_views.confirm_email, name="confirm-email"),
    path("people/<int:person_id>/reset-link/", account_views.reset_link, name="person-reset-link"),
    path("people/<int:person_id>/administrator/", account_views.set_administrator, name="person-administrator"),
    path("sign-out/", login_not_required(LogoutView.as_view()), name="sign-out"),
    path("account/second-factor/", second_factor.second_factor, name="second-factor"),
    path("people/<int:person_id>/second-factor/", second_factor.clear, name="person-clear-second-factor"),
    path("account/tokens/", tokens.tokens, name="tokens"),
    path("account/tokens/<int:token_id>/", tokens.revoke, name="tokens-revoke"),
    path("people/<int:person_id>/remove/", removal.remove, name="person-remove"),
]
